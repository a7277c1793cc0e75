// Standard containers and awkward values in host code.
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

struct Shape { int sides = 3; virtual ~Shape() {} };
struct Square : Shape { int sides = 4; std::string label = "square"; static int made; };
int Square::made = 1;
struct Packet { unsigned kind : 3; union { int whole; float real; }; int *broken; char tag[4]; };
struct A { int a = 1; };
struct B : virtual A { int b = 2; };
struct C : virtual A { int c = 3; };
struct Diamond : B, C { int d = 4; };
using Series = std::vector<double>;
static unsigned char billion[1000000000];
int calls;
int bump() { return ++calls; }
int operator-(const A &) { return ++calls; }

int total(const Series &series, int scale) {
  int sum = 1;
  {
    int sum = series.size() * scale;
    return sum;  // @shadowed
  }
}

int main() {
  Series series{1.5, 2.5, 3.5};
  std::vector<int> many(25000), none;
  for (int i = 0; i < 25000; i++) many[i] = 2 * i;
  std::vector<bool> flags{true, false, true};
  std::vector<std::vector<int>> nested{{1}, {2, 3}};
  std::string brief = "caf\xc3\xa9 \"x\"", lengthy(5000, 'z');
  std::array<short, 3> fixed{7, 8, 9};
  std::map<std::string, int> ages{{"ada", 36}, {"bob", 41}, {"cy", 5}};
  std::map<int, long double> squares;
  for (int i = 0; i < 250; i++) squares[i] = i * i;
  std::set<char> letters{'b', 'a'};
  std::unordered_map<int, std::string> names{{7, "seven"}};
  std::unordered_set<long> seen{99};
  auto owned = std::make_unique<Square>();
  auto shared = std::make_shared<int>(12);
  std::weak_ptr<int> weak = shared, expired = std::make_shared<int>(1);
  std::unique_ptr<int> nothing;
  Packet packet{5, {77}, (int *)8, "abc"};
  int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}}, *cursor = many.data();
  std::uint8_t bytes[3] = {1, 0, 255};
  const char *text = "hello";
  int (*function)() = bump;
  Diamond diamond;
  int width = 2, varying[width][width];
  for (int i = 0; i < 4; i++) varying[i / 2][i % 2] = i;
  A plain;
  billion[999999999] = 9;
  return total(series, 0);  // @inspect
}
