// Arithmetic that the hardware has no single instruction for.
#include <complex.h>
#include <math.h>

#include "common.h"

// Operands lean towards the ends of their range, where carries and overflow happen.
NOINLINE static uint64_t edgy(void) {
  const uint64_t x = random64(), bit = (uint64_t)1 << x % 64;
  const uint64_t choices[] = {x, x, x >> x % 61, bit, bit - 1, -bit, 0, -1};
  return choices[random32() % COUNT(choices)];
}

#define OPERAND(U, bits) ({ U x = edgy(); for (int n = 64; n < bits; n += 64) x = x << 64 % bits | edgy(); x >> (random32() % 2 ? 0 : random32() % bits); })
#define NOTE_WIDE(bits, value) for (int n = 0; n < bits; n += 64) note((uint64_t)((value) >> n))
#define OVERFLOW(T, bits, op, a, b) { T result; note(__builtin_##op##_overflow(a, b, &result)); NOTE_WIDE(bits, result); }

// Arm's libgcc has no conversions between floats and integers over 64 bits, or halves and those over 32.
#ifdef __aarch64__
#define CONVERTIBLE(bits) 1
#define INTEGER_BITS(T) 64
#else
#define CONVERTIBLE(bits) (bits <= 64)
#define INTEGER_BITS(T) (sizeof(T) == 2 ? 32 : 64)
#endif

#define INTEGERS(bits)                                                                                          \
  NOINLINE static void integers_##bits(void) {                                                                  \
    typedef unsigned _BitInt(bits) U;                                                                           \
    typedef signed _BitInt(bits) S;                                                                             \
    const U a = OPERAND(U, bits), b = OPERAND(U, bits);                                                         \
    const S s = a, t = b;                                                                                       \
    const int shift = random32() % bits;                                                                        \
    const U results[] = {a * b + a, a << shift, a >> shift, s >> shift, b ? a / b : 0, b ? a % b : 0,           \
                         t && t != -1 ? s / t : 0, t && t != -1 ? s % t : 0, a / 10, s % 7, s < t ? s : t,      \
                         __builtin_elementwise_add_sat(s, t), __builtin_elementwise_sub_sat(a, b),              \
                         __builtin_elementwise_bitreverse(a), CONVERTIBLE(bits) ? (S)(random_real() * 60) : 0}; \
    for (size_t i = 0; i < COUNT(results); i++) NOTE_WIDE(bits, results[i]);                                    \
    note(__builtin_popcountg(a)), note(__builtin_clzg(a, -1)), note(__builtin_ctzg(b, -1));                     \
    note((a > b) - (a < b));                                                                                    \
    if (CONVERTIBLE(bits)) note_real(a), note_real(s);                                                          \
    OVERFLOW(U, bits, add, a, b) OVERFLOW(S, bits, add, s, t) OVERFLOW(U, bits, sub, a, b)                      \
    OVERFLOW(S, bits, sub, s, t) OVERFLOW(U, bits, mul, a, b) OVERFLOW(S, bits, mul, s, t)                      \
    OVERFLOW(U, bits, add, s, b)                                                                                \
  }
#define WIDTHS(X) X(7) X(16) X(24) X(32) X(33) X(64) X(65) X(100) X(128)
WIDTHS(INTEGERS)

NOINLINE static void carries(void) {
  unsigned long long carry = 0, borrow = 0;
  for (int limb = 0; limb < 4; limb++) {
    note(__builtin_addcll(edgy(), edgy(), carry, &carry));
    note(__builtin_subcll(edgy(), edgy(), borrow, &borrow));
  }
  note(carry + 2 * borrow);
  note(__builtin_rotateleft64(__builtin_bswap64(edgy()), edgy()) + __builtin_rotateright8(edgy(), edgy()));
  note(__builtin_parityll(edgy()) + __builtin_clrsbll(edgy()) * 2 + __builtin_ffsll(edgy()) * 256);
}

static volatile struct __attribute__((packed)) {
  uint64_t a : 3, b : 50;
  int64_t c : 61;
  int d : 5;
  double e;
} fields;

NOINLINE static void bit_fields(void) {
  fields.a += edgy(), fields.b ^= edgy(), fields.c = edgy(), fields.d = fields.c >> 7, fields.e += fields.d;
  note(fields.a), note(fields.b), note(fields.c), note_real(fields.e);
}

// The sign and payload of a NaN are not defined, so only the fact is noted.
#define NOTE_REAL(value) { __auto_type copy = (value); if (copy != copy) note(1); else note_bytes(&copy, sizeof copy); }

#define REALS(name, T, maximum)                                                                                          \
  NOINLINE static T operand_##name(void) {                                                                               \
    static const T special[] = {0, -0.0, 1, -2.5, 0.5, INFINITY, -INFINITY, NAN, 0x1p-20};                               \
    return random32() % 3 ? (T)(random_real() * 300) / 7 : special[random32() % COUNT(special)];                         \
  }                                                                                                                      \
  NOINLINE static void reals_##name(void) {                                                                              \
    typedef signed _BitInt(INTEGER_BITS(T)) Signed;                                                                      \
    typedef unsigned _BitInt(INTEGER_BITS(T)) Unsigned;                                                                  \
    const T a = operand_##name(), b = operand_##name();                                                                  \
    const T results[] = {a + b, a * b, a / b, -a, a < b ? a : b, __builtin_elementwise_sqrt(a),                          \
                         __builtin_elementwise_floor(a), __builtin_elementwise_round(a),                                 \
                         __builtin_elementwise_roundeven(a), __builtin_elementwise_fmod(a, b),                           \
                         __builtin_elementwise_copysign(a, b == b ? b : 1), maximum(a, b),                               \
                         __builtin_elementwise_abs(__builtin_elementwise_min(a, b)),                                     \
                         __builtin_elementwise_fma(a, b, a), (Signed)edgy(), (Unsigned)edgy(), (int16_t)edgy()};         \
    for (size_t i = 0; i < COUNT(results); i++) NOTE_REAL(results[i])                                                    \
    NOTE_REAL((_Float16)a) NOTE_REAL((float)a) NOTE_REAL((long double)a)                                                 \
    note((a <= b) + 2 * (a != b) + 4 * !(a > b) + 8 * __builtin_islessgreater(a, b) + 16 * __builtin_isunordered(a, b)); \
    note(__builtin_fpclassify(0, 1, 2, 3, 4, a) + 8 * __builtin_isfpclass(b, 0x11c));                                    \
    if (__builtin_isfinite(a)) note((Signed)a), note((int8_t)a), note((Unsigned)(a * a));                                \
  }
// Some types are left out: the reference compiler cannot build llvm.maximum for them.
#define NO_MAXIMUM(a, b) 0
REALS(half, _Float16, NO_MAXIMUM)
REALS(float, float, __builtin_elementwise_maximum)
REALS(double, double, NO_MAXIMUM)
REALS(long_double, long double, NO_MAXIMUM)

NOINLINE static void complexes(void) {
  const double complex a = __builtin_complex(operand_double(), operand_double());
  const float complex b = __builtin_complex(random_real(), 1.5f);
  NOTE_REAL(creal(a * b)) NOTE_REAL(cimag(a / b)) NOTE_REAL(cimagf(b * b / (b + 1)))
}

// llvm.fmuladd and fast-math flags, on whole numbers small enough that every allowed rewrite is exact.
NOINLINE static void relaxed(void) {
#pragma float_control(precise, off)
#pragma clang fp contract(on)
  static float x[37], y[37];
  const int count = random32() % COUNT(x);
  float dot = 1, highest = 1;
  double polynomial = 1;
  for (int i = 0; i < count; i++) x[i] = random32() % 99 + 1, y[i] = random32() % 99 + 1;
  for (int i = 0; i < count; i++) dot += x[i] * y[i], highest = x[i] > highest ? x[i] : highest;
  for (int i = 0; i < count % 6; i++) polynomial = polynomial * x[i] + y[i];
  note_real(dot), note_real(highest), note_real(polynomial);
}

#define REPEAT(times, function) for (int i = 0; i < times; i++) function(); report(#function);
#define RUN_INTEGERS(bits) REPEAT(200, integers_##bits)

int main(void) {
  WIDTHS(RUN_INTEGERS)
  REPEAT(500, carries)
  REPEAT(500, bit_fields)
  REPEAT(400, reals_half)
  REPEAT(400, reals_float)
  REPEAT(400, reals_double)
  REPEAT(200, reals_long_double)
  REPEAT(400, complexes)
  REPEAT(400, relaxed)
}
