// vcmul and vcmla: one radix-2 stage of an FFT.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL void butterfly(float *top, float *bottom, const float *twiddles, int n) {
  for (int i = 0; i < 2 * n; i += 4) {
    mve_pred16_t active = vctp32q(2 * n - i);
    float32x4_t a = vld1q_z(top + i, active), b = vld1q_z(bottom + i, active), w = vld1q_z(twiddles + i, active);
    float32x4_t turned = vcmlaq_rot90(vcmulq(w, b), w, b);
    vst1q_p(top + i, vaddq_x(a, turned, active), active);
    vst1q_p(bottom + i, vsubq_x(a, turned, active), active);
  }
}

TRIAL(n) {
  float *top = ARRAY(float, 2 * n, -99, 99), *bottom = ARRAY(float, 2 * n, -99, 99),
        *twiddles = ARRAY(float, 2 * n, -9, 9);
  CALL(butterfly(top, bottom, twiddles, n));
}
