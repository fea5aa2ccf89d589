// The procedure call standard. This file is compiled twice, once by the back end under test and once
// by clang with OTHER_SIDE defined, and each side calls the other's copy of every function.
// TARGETS: a64 sve mve mve-soft
// OTHER-SIDE: -DOTHER_SIDE
#include <stdarg.h>
#include <stdbool.h>
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

#include "common.h"

#ifdef OTHER_SIDE
#define MINE(name) theirs_##name
#define OTHER(name) ours_##name
#else
#define MINE(name) ours_##name
#define OTHER(name) theirs_##name
#endif
#define FUNCTION(result, name, ...) result OTHER(name)(__VA_ARGS__); NOINLINE result MINE(name)(__VA_ARGS__)

#ifdef __aarch64__
typedef __int128 Widest;
#else
typedef int64_t Widest;
#endif
typedef int16_t Vector4 __attribute__((vector_size(4)));
typedef int16_t Vector8 __attribute__((vector_size(8)));
typedef float Vector16 __attribute__((vector_size(16)));
typedef int32_t Vector32 __attribute__((vector_size(32)));
typedef struct { uint8_t bytes[3]; } Three;
typedef struct { int32_t a; float b; int16_t c, d; } Twelve;
typedef struct { int64_t a, b; } Pair;
typedef struct { uint8_t bytes[23]; } Odd;
typedef struct { int32_t words[19]; } Large;
typedef struct { _Alignas(16) int32_t words[4]; } Aligned16;
typedef struct { _Alignas(32) int32_t words[24]; } Aligned32;
typedef struct __attribute__((packed)) { char a; int64_t b; } Packed;
typedef struct { _Float16 x[3]; } Halves;
typedef struct { float x[3]; } Floats;
typedef struct { double x[4]; } Doubles;
typedef struct { float x[5]; } TooManyFloats;
typedef struct { long double x[2]; } LongDoubles;
typedef struct { Vector16 x[3]; } Vectors;
typedef union { double real; int64_t whole; } Either;
typedef _Complex double Complex;
typedef long double LongDouble;

// Clearing the top bit of each exponent rules out NaNs, whose bits need not survive a call.
static void make(void *value, size_t size) {
  random_bytes(value, size);
  for (size_t i = 1; i < size; i += 2) ((uint8_t *)value)[i] &= 0xbf;
}
#define ANY(T) ({ T any; make(&any, sizeof any); any; })
#define NOTE(value) ({ __auto_type copy = (value); note_bytes(&copy, sizeof copy); })

// Each type is passed first, where it straddles the last registers, and well after they have run out.
#define FIXED(T)                                                                                                 \
  FUNCTION(T, first_##T, T a, int b, float c, T d) { return NOTE(a), note(b), note_real(c), d; }                 \
  FUNCTION(T, straddling_##T, int a, long b, int c, double d, double e, double f, double g, double h, double i,  \
           float j, PADDING T k, char l, float m, T n) {                                                         \
    return note(a ^ b ^ c ^ l), note_real(d + e + f + g + h + i + j), note_real(m), NOTE(n), k;                  \
  }                                                                                                              \
  FUNCTION(T, many_##T, T a, T b, T c, T d, T e, T f, T g, T h, T i, short j, T k, T l) {                        \
    return NOTE(a), NOTE(b), NOTE(c), NOTE(d), NOTE(e), NOTE(f), NOTE(g), NOTE(h), NOTE(i), note(j), NOTE(k), l; \
  }                                                                                                              \
  FUNCTION(T, swapping_##T, T a, T b, T c, T d, T e, T f, T g, T h, T i, short j, T k, T l) {                    \
    return OTHER(many_##T)(l, k, i, h, g, f, e, d, c, -j, b, a);                                                 \
  }                                                                                                              \
  static void fixed_##T(void) {                                                                                  \
    T x[4];                                                                                                      \
    make(x, sizeof x);                                                                                           \
    NOTE(OTHER(first_##T)(x[0], -1, 2.5f, x[1]));                                                                \
    NOTE(OTHER(straddling_##T)(1, -2, 3, 4, 5.5, 6, 7, 8, 9, 10.5f, PADDING_VALUES x[2], 'l', 0.1f, x[3]));      \
    NOTE(OTHER(swapping_##T)(x[0], x[1], x[2], x[3], x[1], x[0], x[3], x[2], x[0], -77, x[1], x[2]));            \
    note_bytes(x, sizeof x);                                                                                     \
  }
#ifdef __aarch64__
#define PADDING int p, int q, int r, int s,
#define PADDING_VALUES 0, 0, 0, 0,
#else
#define PADDING
#define PADDING_VALUES
#endif

#define VARIADIC(T)                                                                                 \
  FUNCTION(double, dots_##T, float fixed, int count, ...) {                                         \
    va_list list, again;                                                                            \
    va_start(list, count);                                                                          \
    va_copy(again, list);                                                                           \
    for (int i = 1; i <= count; i++) NOTE(va_arg(list, T)), CHECK(va_arg(list, int) == i);          \
    NOTE(va_arg(again, T));                                                                         \
    double last = va_arg(list, double);                                                             \
    return va_end(list), va_end(again), fixed + last;                                               \
  }                                                                                                 \
  static void variadic_##T(void) {                                                                  \
    T a = ANY(T), b = ANY(T);                                                                       \
    note_real(OTHER(dots_##T)(1.5f, 9, a, 1, b, 2, a, 3, a, 4, b, 5, b, 6, a, 7, b, 8, a, 9, 0.1)); \
  }

// A variadic call promotes the first four. For MVE, LLVM widens the fifth, which clang's va_arg does not expect.
#define FIXED_ONLY_TYPES(X) X(int8_t) X(uint16_t) X(_Float16) X(float) X(Vector8)
#define OTHER_TYPES(X)                                                                                 \
  X(int64_t) X(Widest) X(double) X(LongDouble) X(Complex) X(Vector4) X(Vector16) X(Vector32) X(Three)  \
  X(Twelve) X(Pair) X(Odd) X(Large) X(Aligned16) X(Aligned32) X(Packed) X(Halves) X(Floats) X(Doubles) \
  X(TooManyFloats) X(LongDoubles) X(Vectors) X(Either)
FIXED_ONLY_TYPES(FIXED)
OTHER_TYPES(FIXED)
OTHER_TYPES(VARIADIC)

// Who extends a narrow integer differs: the callee on AArch64, the caller on Arm.
FUNCTION(int8_t, narrow, int8_t a, uint8_t b, int16_t c, bool d, uint32_t e) {
  note(a), note(b), note(c), note(d), note(e);
  return a * c + 99;
}

FUNCTION(void, clobber, void) {
#ifdef __aarch64__
#define CLOBBER(x, v) __asm__ volatile("mov x" #x ", #-1\n\tmovi v" #v ".16b, #7" ::: "x" #x, "v" #v);
  CLOBBER(19, 8) CLOBBER(20, 9) CLOBBER(21, 10) CLOBBER(22, 11) CLOBBER(23, 12) CLOBBER(24, 13)
  CLOBBER(25, 14) CLOBBER(26, 15) CLOBBER(27, 16) CLOBBER(28, 23) CLOBBER(9, 31) CLOBBER(15, 7)
#else
#define CLOBBER(r, q) __asm__ volatile("mov r" #r ", #-1\n\tvmov.i8 q" #q ", #7" ::: "r" #r, "q" #q);
  CLOBBER(4, 4) CLOBBER(5, 5) CLOBBER(6, 6) CLOBBER(8, 7) CLOBBER(9, 3) CLOBBER(10, 2) CLOBBER(11, 1)
#endif
  const uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa();
  CHECK(stack % (2 * sizeof stack) == 0);
}

#ifdef __aarch64__
#define PRESERVE_MOST __attribute__((preserve_most))
#define VECTOR_PCS __attribute__((aarch64_vector_pcs))
FUNCTION(PRESERVE_MOST void, clobber_few, void) { OTHER(clobber)(); }
FUNCTION(VECTOR_PCS void, clobber_few_vectors, void) { OTHER(clobber)(); }
#endif

#define TEN(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DECLARE(n) unsigned long i##n = random32(); double d##n = random_real(); Vector16 v##n = ANY(Vector16);
#define USE(n) note(i##n), note_real(d##n), NOTE(v##n);
#define KEPT_ACROSS(call) { TEN(DECLARE) call; TEN(USE) }

static void preserved_registers(void) {
  KEPT_ACROSS(OTHER(clobber)())
#ifdef __aarch64__
  KEPT_ACROSS(OTHER(clobber_few)())
  KEPT_ACROSS(OTHER(clobber_few_vectors)())
#endif
}

#ifdef __ARM_FEATURE_SVE
#define ALL svptrue_b32()
static void note_scalable(svint32_t v) { note(svaddv(ALL, svmul_x(ALL, v, svindex_s32(1, 2)))); }

// Past z7 and p3 they go by reference. A tuple is never split.
FUNCTION(svint32x2_t, scalable, svbool_t p0, svint32_t a, svint32x4_t four, double d, svbool_t p1, svbool_t p2,
         svint32x3_t three, svbool_t p3, svint32_t b, svbool_t p4, svint32_t c, svint32_t e, int last) {
  OTHER(clobber)();
  note_real(d), note(last);
  note_scalable(svsel(p0, a, svget4(four, 3))), note_scalable(svsel(p1, svget3(three, 2), b));
  return svcreate2(svsel(p2, c, svget3(three, 0)), svsel(sveor_z(ALL, p3, p4), e, svget4(four, 1)));
}

// With a scalable argument or result, z8-z23 and p4-p15 belong to the caller, in full.
FUNCTION(svbool_t, scalable_clobber, svint32_t a) {
  OTHER(clobber)();
  __asm__ volatile("pfalse p4.b\n\tpfalse p9.b\n\tpfalse p15.b" ::: "p4", "p9", "p15");
  return svcmplt(ALL, a, 0);
}

#define DECLARE_SCALABLE(n)                                                            \
  svint32_t z##n = svmul_x(ALL, svindex_s32(random32() >> 8, n + 1), (int)random32()); \
  svbool_t p##n = svcmpgt(ALL, z##n, 0);                                               \
  __asm__ volatile("" : "+w"(z##n), "+Upa"(p##n));
#define USE_SCALABLE(n) note_scalable(svsel(p##n, z##n, svget2(two, n % 2)));

static void scalable(void) {
  TEN(DECLARE_SCALABLE)
  note(svcntp_b32(ALL, OTHER(scalable_clobber)(z0)));
  svint32x2_t two = OTHER(scalable)(p0, z0, svcreate4(z1, z2, z3, z4), 0.5, p1, p2, svcreate3(z5, z6, z7), p3, z8, p4, z9, z1, -3);
  TEN(USE_SCALABLE)
  OTHER(clobber)();
  TEN(USE_SCALABLE)
}
#endif

#define REPEAT(label, statement) for (int i = 0; i < 30; i++) { statement; } report(label);
#define RUN_FIXED(T) REPEAT(#T, fixed_##T())
#define RUN_VARIADIC(T) REPEAT("variadic " #T, variadic_##T())

FUNCTION(void, call_everything, void) {
  FIXED_ONLY_TYPES(RUN_FIXED)
  OTHER_TYPES(RUN_FIXED)
  OTHER_TYPES(RUN_VARIADIC)
  REPEAT("narrow", note(OTHER(narrow)(random32(), random32(), random32(), random32() & 4, random64())))
  REPEAT("preserved registers", preserved_registers())
#ifdef __ARM_FEATURE_SVE
  REPEAT("scalable", scalable())
#endif
}

#ifndef OTHER_SIDE
int main(void) {
  report("-- calls out of the module");
  ours_call_everything();
  report("-- calls into the module");
  theirs_call_everything();
}
#endif
