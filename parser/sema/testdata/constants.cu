// nvcc proves each assertion here, and the evaluator must find each one true.
#include <cstdint>
#include <type_traits>
#include <utility>
#include <tuple>
#include <vector>

#define TILE (4 * 8)
#define AREA(w, h) ((w) * (h))
constexpr int kRows = TILE / 2, kColumns = kRows + 1;
enum Stage { Load, Compute = 4, Store };
enum class Small : unsigned char { A = 200 };

static_assert(AREA(TILE, 2) == 64);
static_assert((kRows) - (kColumns) * 2 == -18);
static_assert(Store == 5 && (int)Small::A == 200 && sizeof(Small) == 1);
static_assert(1u - 2 == 0xffffffff && -1 > 0u);
static_assert((1 << 10 >> 3) == 128 && 1'000 == 01750 && 0b101 == 5 && 'a' == 97);
static_assert(static_cast<std::uint8_t>(300) == 44 && (kRows < 3 ? 1 : 2) == 2);

constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
constexpr int log2_of(int n) {
  if (n <= 1) return 0;
  const int half = n / 2;
  return 1 + log2_of(half);
}
static_assert(ceil_div(100, TILE) == 4 && log2_of(1024) == 10);

template <int N> struct Factorial { static constexpr int value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static constexpr int value = 1; };
template <class T, int N = 4> struct Pack { T lanes[N]; enum { bytes = sizeof(T) * N }; };
template <class T> constexpr int width_v = 1;
template <class T, int N> constexpr int width_v<Pack<T, N>> = N;
template <class... T> struct Count { static const int value = sizeof...(T); };
template <class T, class = void> struct HasBytes : std::false_type {};
template <class T> struct HasBytes<T, std::void_t<decltype(T::bytes)>> : std::true_type {};
template <template <class, int> class Holder> struct Of { using type = Holder<char, 3>; };
template <int N, std::enable_if_t<N % 2 == 0, int> = 0> constexpr int parity() { return 0; }
template <int N, std::enable_if_t<N % 2 == 1, int> = 0> constexpr int parity() { return 1; }

static_assert(Factorial<5>::value == 120);
static_assert(Pack<double>::bytes == 32 && width_v<Pack<int, 7>> == 7 && width_v<int> == 1);
static_assert(Count<int, char, Pack<int, 2>>::value == 3);
static_assert(HasBytes<Pack<int>>::value && !HasBytes<Stage>::value);
static_assert(sizeof(Of<Pack>::type) == 3);
template <int... N> constexpr int total_v = (1 + ... + N);
template <class... T> constexpr bool all_small_v = ((sizeof(T) < 4) && ...);
static_assert(total_v<2, 3, 4> == 10 && all_small_v<char, short> && !all_small_v<char, int> && all_small_v<>);
static_assert(parity<7>() == 1 && parity<8>() == 0);

struct Padded { char tag; double value; short rest[3]; };
struct alignas(32) Wide { int a; union { float f; char bytes[9]; }; };
struct Derived : Padded {};
static_assert(sizeof(Padded) == 24 && sizeof(Derived) == 24 && sizeof(Wide) == 32 && alignof(Wide) == 32);
static_assert(sizeof(float3) == 12 && alignof(float4) == 16 && sizeof(double2[3][2]) == 96 && sizeof(dim3) == 12);

char pick(int);
short pick(double);
int pick(const char *);
long pick(const Padded &);
template <class T> Pack<T, 5> pick(T *);
extern Derived derived;
extern const float table[7];
static_assert(sizeof(pick('a')) == 1 && sizeof(pick(1.f)) == 2 && sizeof(pick("s")) == 4);
static_assert(sizeof(pick(derived)) == 8 && sizeof(pick(&derived.rest[1])) == 10 && sizeof table == 28);

static_assert(std::is_same<std::remove_cv_t<const int>, int>::value);
static_assert(std::is_same_v<std::conditional_t<(sizeof(long) > 4), char, int>, char>);
static_assert(std::is_same_v<decltype(1u + 2L), long> && std::is_same_v<decltype((derived.tag)), char &>);
static_assert(std::is_same_v<std::vector<Padded>::value_type, Padded>);
static_assert(std::is_same_v<std::tuple_element_t<1, std::tuple<int, Wide, char>>, Wide>);
static_assert(std::is_same_v<decltype(std::declval<std::vector<Wide> &>()[0]), Wide &>);
static_assert(std::is_same_v<decltype(std::make_pair(1, 'c').second), char>);
