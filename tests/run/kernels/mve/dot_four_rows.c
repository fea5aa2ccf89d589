// vmladava and vaddva: four rows of 8-bit weights against one input, with a zero-point correction.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL void dot_four_rows(int32_t out[4], const int8_t *weights, const int8_t *in, int32_t zero, int n) {
  int32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0, inputs = 0;
  for (int i = 0; i < n; i += 16) {
    mve_pred16_t active = vctp8q(n - i);
    int8x16_t x = vld1q_z(in + i, active);
    inputs = vaddvaq_p(inputs, x, active);
    sum0 = vmladavaq_p(sum0, vld1q_z(weights + i, active), x, active);
    sum1 = vmladavaq_p(sum1, vld1q_z(weights + n + i, active), x, active);
    sum2 = vmladavaq_p(sum2, vld1q_z(weights + 2 * n + i, active), x, active);
    sum3 = vmladavaq_p(sum3, vld1q_z(weights + 3 * n + i, active), x, active);
  }
  out[0] = sum0 - zero * inputs;
  out[1] = sum1 - zero * inputs;
  out[2] = sum2 - zero * inputs;
  out[3] = sum3 - zero * inputs;
}

TRIAL(n) {
  int32_t *out = OUTPUT(int32_t, 4);
  int8_t *weights = ARRAY(int8_t, 4 * n, -128, 127), *in = ARRAY(int8_t, n, -128, 127);
  int32_t zero = pick(-9, 9);
  CALL(dot_four_rows(out, weights, in, zero, n));
}
