// sdot: four rows of 8-bit weights against one input.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL void dot_four_rows(int32_t out[4], const int8_t *weights, const int8_t *in, int n) {
  svint32_t sum0 = svdup_s32(0), sum1 = sum0, sum2 = sum0, sum3 = sum0;
  for (int i = 0; i < n; i += svcntb()) {
    svbool_t active = svwhilelt_b8(i, n);
    svint8_t x = svld1(active, in + i);
    sum0 = svdot(sum0, svld1(active, weights + i), x);
    sum1 = svdot(sum1, svld1(active, weights + n + i), x);
    sum2 = svdot(sum2, svld1(active, weights + 2 * n + i), x);
    sum3 = svdot(sum3, svld1(active, weights + 3 * n + i), x);
  }
  out[0] = svaddv(svptrue_b32(), sum0);
  out[1] = svaddv(svptrue_b32(), sum1);
  out[2] = svaddv(svptrue_b32(), sum2);
  out[3] = svaddv(svptrue_b32(), sum3);
}

TRIAL(n) {
  int32_t *out = OUTPUT(int32_t, 4);
  int8_t *weights = ARRAY(int8_t, 4 * n, -128, 127), *in = ARRAY(int8_t, n, -128, 127);
  CALL(dot_four_rows(out, weights, in, n));
}
