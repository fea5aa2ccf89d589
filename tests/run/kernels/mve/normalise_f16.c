// Half precision: converts bytes, scales and shifts them, and returns the largest magnitude.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL float normalise_f16(float16_t *out, const uint8_t *pixels, float scale, float bias, int n) {
  float16x8_t peak = vdupq_n_f16(0);
  for (; n > 0; n -= 8, pixels += 8, out += 8) {
    mve_pred16_t active = vctp16q(n);
    float16x8_t level = vfmaq(vdupq_n_f16(bias), vcvtq(vldrbq_z_u16(pixels, active)), (float16_t)scale);
    vst1q_p(out, level, active);
    peak = vmaxnmaq_m(peak, level, active);
  }
  return vmaxnmvq((float16_t)0, peak);
}

TRIAL(n) {
  float16_t *out = OUTPUT(float16_t, n);
  uint8_t *pixels = ARRAY(uint8_t, n, 40, 200);
  float scale = pick(1, 4) / 4.0f, bias = pick(-128, -100);
  CALL_FOR_VALUE(normalise_f16(out, pixels, scale, bias, n));
}
