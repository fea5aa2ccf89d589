// Frames of each shape keep their objects apart, aligned and intact across calls.
#include "../check.h"

#define NOINLINE __attribute__((noinline))

NOINLINE static void paint(void *object, size_t bytes, size_t align, int colour) {
  CHECK(*(volatile uintptr_t *)&object % align == 0);
  memset(object, colour, bytes);
}

NOINLINE static void inspect(const void *object, size_t bytes, int colour) {
  for (size_t i = 0; i < bytes; i += 1 + bytes / 64) CHECK(((const volatile uint8_t *)object)[i] == colour);
}

// Its last arguments come on the stack.
NOINLINE long sum(long a, long b, long c, long d, long e, long f, long g, long h, char i, short j, long k) {
  return a + b + c + d + e + f + g + h + i + j + k;
}

#define FRAME(name, bytes, align, dynamic)                                                                  \
  NOINLINE long name(long a, long b, long c, long d, long e, long f, long g, long h, long n, double x) {    \
    if (n == 0) return a;                                                                                   \
    _Alignas(align) char fixed[bytes];                                                                      \
    volatile long small = n;                                                                                \
    char *grown = dynamic ? __builtin_alloca_with_align(n, 8 * align) : 0;                                  \
    paint(fixed, bytes, align, 1);                                                                          \
    if (dynamic) paint(grown, n, align, 2);                                                                 \
    long total = sum(a, b, c, d, e, f, g, h, 9, 10, n);                                                     \
    inspect(fixed, bytes, 1);                                                                               \
    if (dynamic) inspect(grown, n, 2);                                                                      \
    return total - small + (long)x + a + h;                                                                 \
  }

#define SHAPES(X)                                                                                   \
  X(tiny, 8, 8, 0) X(medium, 600, 16, 0) X(page, 5000, 16, 0) X(large, 300000, 16, 0) X(aligned, 100, 256, 0) \
  X(dynamic, 40, 16, 1) X(large_dynamic, 70000, 16, 1) X(aligned_dynamic, 9000, 64, 1)
SHAPES(FRAME)

NOINLINE static int is_called_from(void *function) {
  return (uintptr_t)__builtin_return_address(0) - (uintptr_t)function < 4096;
}

int main(void) {
#define RUN(name, bytes, align, dynamic) \
  CHECK(name(1, 2, 3, 4, 5, 6, 7, 8, 0, 0) == 1 && name(1, 2, 3, 4, 5, 6, 7, 8, 1 + next() % 20000, 100) == 164);
  SHAPES(RUN)
  CHECK(is_called_from(main));
}
