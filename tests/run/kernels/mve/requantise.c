// vqrdmulh, a rounding shift and a narrowing store: 32-bit sums to 8 bits, with a scale for each channel.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL void requantise(int8_t *out, const int32_t *sums, const int32_t *multipliers, const int8_t *shifts, int32_t zero,
                       int n) {
  for (int i = 0; i < n; i += 4) {
    mve_pred16_t active = vctp32q(n - i);
    int32x4_t level = vqrdmulhq(vld1q_z(sums + i, active), vld1q_z(multipliers + i, active));
    level = vaddq(vrshlq(level, vldrbq_z_s32(shifts + i, active)), zero);
    vstrbq_p(out + i, vminq(vmaxq(level, vdupq_n_s32(-128)), vdupq_n_s32(127)), active);
  }
}

TRIAL(n) {
  int8_t *out = OUTPUT(int8_t, n), *shifts = ARRAY(int8_t, n, -9, -7);
  int32_t *sums = ARRAY(int32_t, n, -40000, 40000), *multipliers = ARRAY(int32_t, n, 1 << 30, INT32_MAX);
  int32_t zero = pick(-20, 20);
  CALL(requantise(out, sums, multipliers, shifts, zero, n));
}
