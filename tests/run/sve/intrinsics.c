// Intrinsics with constant operands, all-true predicates and special floating-point values, against clang's code.
// COMPARE: clang
#include <arm_sve.h>

#include "../check.h"

static uint8_t bytes[4][MAX_BYTES], out[MAX_BYTES];
static float floats[3][MAX_BYTES / 4];

#define SHOW(type, store, value)                      \
  do {                                                \
    memset(out, 0, sizeof out);                       \
    store(svptrue_b8(), (type *)out, value);          \
    SAME(#value, out, out);                           \
  } while (0)
#define INT(value) SHOW(int32_t, svst1_s32, value)
#define MASK(value) SHOW(uint8_t, svst1_u8, svdup_u8_z(value, 1))
#define SCALAR(value) printf("%s %llx\n", #value, (unsigned long long)(value))
// Which NaN comes out depends on the order of the operands, and that is the compiler's choice.
#define FLOAT(value) SHOW(float, svst1_f32, svsel(svcmpuo(all, value, 0), svdup_f32(42), value))
// Each form, with an arbitrary predicate and with every lane. `_x` defines only the active lanes.
#define FORMS(show, zero, name, ...)                                                    \
  show(name##_m(pg, __VA_ARGS__)); show(name##_z(pg, __VA_ARGS__));                     \
  show(svsel(pg, name##_x(pg, __VA_ARGS__), zero)); show(name##_m(all, __VA_ARGS__))
#define INTS(name, ...) FORMS(INT, svdup_s32(0), name, __VA_ARGS__)
#define FLOATS(name, ...) FORMS(FLOAT, svdup_f32(0), name, __VA_ARGS__)
#define CONSTANTS(name) INTS(name, a, b); INTS(name, a, 1); INTS(name, a, -1); INTS(name, a, 255); INTS(name, a, -512); INTS(name, a, 1 << 31)
#define SHIFTS(name) INTS(name, a, amounts); INTS(name, a, 0); INTS(name, a, 31); INTS(name, a, 32); INTS(name, a, 300)
#define SPECIALS(name) FLOATS(name, x, y); FLOATS(name, x, 0.0f); FLOATS(name, x, -0.0f); FLOATS(name, x, 0.5f); FLOATS(name, x, -1.0f); FLOATS(name, x, 2.0f)
#define COMPARES(name) MASK(name(pg, a, b)); MASK(name(all, a, -16)); MASK(name(pg, a, 16)); MASK(name(pg, amounts, 128)); \
  MASK(name##_wide(pg, a, 3)); MASK(name##_wide(pg, a, 1LL << 40)); MASK(name(pg, x, y)); MASK(name(pg, x, 0.0f))
#define TESTS(within, mask) SCALAR(svptest_any(within, mask)); SCALAR(svptest_first(within, mask)); SCALAR(svptest_last(within, mask))

__attribute__((noinline)) static void integers(svbool_t pg, svint32_t a, svint32_t b, svuint32_t amounts) {
  svbool_t all = svptrue_b32();
  CONSTANTS(svadd); CONSTANTS(svsubr); CONSTANTS(svmul); CONSTANTS(svmin); CONSTANTS(svbic); CONSTANTS(svqadd); CONSTANTS(svqsub);
  INTS(svdiv, a, 0); INTS(svdiv, a, -1); INTS(svdiv, a, 8); INTS(svdiv, a, 7); INTS(svdivr, a, b);
  SHIFTS(svlsl); SHIFTS(svasr);
  INTS(svqshl, a, 3); INTS(svqshl, a, -3); INTS(svmsb, a, b, 3); INTS(svhsub, b, a);
  SCALAR(svaddv(pg, a)); SCALAR(svmaxv(pg, a)); SCALAR(svandv(pg, a)); SCALAR(svminv(svpfalse(), a));
}

__attribute__((noinline)) static void reals(svbool_t pg, svfloat32_t x, svfloat32_t y) {
  svbool_t all = svptrue_b32();
  SPECIALS(svadd); SPECIALS(svsubr); SPECIALS(svmul); SPECIALS(svdiv); SPECIALS(svmax); SPECIALS(svminnm);
  FLOATS(svnmla, x, y, y); FLOATS(svnmsb, x, y, x); FLOATS(svabd, x, y);
  INT(svcvt_s32_z(pg, x)); FLOAT(svrinta_m(y, pg, x)); FLOAT(svsqrt_z(pg, x));
}

__attribute__((noinline)) static void masks(svbool_t pg, svbool_t other, svint32_t a, svint32_t b, svuint32_t amounts, svfloat32_t x, svfloat32_t y, int64_t n) {
  svbool_t all = svptrue_b32();
  COMPARES(svcmplt); COMPARES(svcmpge);
  MASK(svnand_z(all, pg, other)); MASK(svorn_z(pg, svcmpgt(all, a, b), other)); MASK(svnot_z(svptrue_b16(), pg));
  TESTS(pg, other); TESTS(all, other); TESTS(pg, svcmpgt(pg, a, b)); TESTS(all, svcmpgt(all, a, b));
  TESTS(svptrue_b8(), svcmpgt(all, a, b)); TESTS(svptrue_b64(), svcmpgt(all, a, b));
  TESTS(all, svwhilelt_b32((int64_t)2, n)); TESTS(svptrue_b8(), svwhilelt_b32((int64_t)2, n)); TESTS(pg, svwhilelt_b8((int64_t)2, n));
  TESTS(pg, svbrkb_z(pg, other)); TESTS(all, svand_z(pg, pg, other)); TESTS(pg, svcmplt(pg, x, y));
  SCALAR(svcntp_b32(pg, other)); SCALAR(svcntp_b8(all, all)); SCALAR(n + svcntp_b16(pg, pg));
}

int main(void) {
  const float special[] = {0.0f, -0.0f, __builtin_inff(), -__builtin_inff(), __builtin_nanf(""), 1e-42f, -1e-45f, 3e9f, -2.5f, 1.0f};
  svbool_t all = svptrue_b8();
  for (int round = 0; round < 12; round++) {
    FILL(bytes);
    for (int i = 0; i < MAX_BYTES / 2; i++) floats[i % 2][i / 2] = special[next() % 10];
    svbool_t pg = svcmplt(all, svld1(all, bytes[0]), round * 23), other = svcmpgt(all, svld1(all, bytes[1]), 255 - round * 20);
    svint32_t a = svasr_x(all, svld1(all, (int32_t *)bytes[2]), round % 3 * 13), b = svld1(all, (int32_t *)bytes[3]);
    svuint32_t amounts = svlsr_x(all, svld1(all, (uint32_t *)bytes[1]), 24 + round % 4);
    svfloat32_t x = svld1(all, floats[0]), y = svld1(all, floats[1]);
    integers(pg, a, b, amounts);
    reals(pg, x, y);
    masks(pg, other, a, b, amounts, x, y, round * round);
  }
}
