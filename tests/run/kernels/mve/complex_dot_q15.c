// vmlsldava and vmlaldavax into 64-bit accumulators, then long shifts.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL void complex_dot_q15(int64_t out[2], const int16_t *a, const int16_t *b, int32_t shift, int n) {
  int64_t real = 0, imaginary = 0;
  for (int left = 2 * n; left > 0; left -= 8, a += 8, b += 8) {
    mve_pred16_t active = vctp16q(left);
    int16x8_t x = vld1q_z(a, active), y = vld1q_z(b, active);
    real = vmlsldavaq_p(real, x, y, active);
    imaginary = vmlaldavaxq_p(imaginary, x, y, active);
  }
  out[0] = asrl(real, shift);
  out[1] = sqrshrl(imaginary, shift);
}

TRIAL(n) {
  int64_t *out = OUTPUT(int64_t, 2);
  int16_t *a = ARRAY(int16_t, 2 * n, INT16_MIN, INT16_MAX), *b = ARRAY(int16_t, 2 * n, INT16_MIN, INT16_MAX);
  int32_t shift = pick(-3, 12);
  CALL(complex_dot_q15(out, a, b, shift, n));
}
