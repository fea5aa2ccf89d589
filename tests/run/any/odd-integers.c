// Integers that are promoted or split, against the same program as clang compiles it.
// COMPARE: clang
#include "../check.h"

static uint32_t digest;

static void note(const void *value, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) digest = digest * 16777619 + ((const uint8_t *)value)[i] + 1;
}

// On a 32-bit target, clang converts wider integers by functions that libgcc lacks.
#define REAL(value) __builtin_choose_expr(sizeof(value) > 2 * sizeof(void *), (int64_t)(value), value)

#define OPERATIONS(name, T, U, BITS)                                                         \
  __attribute__((noinline)) static void name##_once(T a, T b, unsigned by, double real) {    \
    T sum, product, divisor = (T)((U)b >> by % BITS >> 1 | 1);                               \
    uint8_t truths[] = {a < b, a >= b, a == b, __builtin_add_overflow(a, b, &sum),           \
                        __builtin_sub_overflow(a, b, &product), __builtin_popcountg((U)a),   \
                        __builtin_clzg((U)a, BITS), __builtin_ctzg((U)a, BITS)};             \
    T values[] = {sum, product, (U)a * (U)b, a / divisor, (U)a << by % BITS, a >> by % BITS, \
                  a >> (BITS - 3), a < b ? a : b, (T)(int)real, __builtin_elementwise_add_sat(a, b)}; \
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)                              \
      for (int low = 0; low < BITS; low += 32) note(&(uint32_t){values[i] >> low}, 4);       \
    note(truths, sizeof truths);                                                             \
    note(&(float){REAL(a)}, 4);                                                              \
    note(&(double){REAL(a)}, 8);                                                             \
  }                                                                                          \
  static void name(void) {                                                                   \
    for (int round = 0; round < 64; round++) {                                               \
      U a = 0, b = 0;                                                                        \
      for (int low = 0; low < BITS; low += 32) a |= (U)next() << low, b |= (U)next() << low; \
      if (round & 1) a = (T)a >> next() % BITS;                                              \
      name##_once(a, round & 6 ? b : a, next(), next() % 630 / 10.0);                        \
    }                                                                                        \
    printf(#name " %08lx\n", (unsigned long)digest);                                         \
  }

#define WIDTH(N)                                                 \
  OPERATIONS(signed_##N, _BitInt(N), unsigned _BitInt(N), N)     \
  OPERATIONS(unsigned_##N, unsigned _BitInt(N), unsigned _BitInt(N), N)

WIDTH(7)
WIDTH(24)
WIDTH(33)
WIDTH(64)
WIDTH(65)

int main(void) {
  signed_7(), unsigned_7(), signed_24(), unsigned_24(), signed_33(), unsigned_33();
  signed_64(), unsigned_64(), signed_65(), unsigned_65();
}
