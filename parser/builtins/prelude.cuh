// What the compiler provides without any header.
typedef char *__builtin_va_list;
long __builtin_expect(long value, long expected);
void __builtin_assume(bool condition);
void *__builtin_assume_aligned(const void *pointer, unsigned long alignment, ...);
void __builtin_unreachable();
void __builtin_trap();
constexpr bool __builtin_is_constant_evaluated();
