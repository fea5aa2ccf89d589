// vcmp under a tail predicate, feeding _m and _x forms, and predicates combined as integers.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL int soft_threshold(int16_t *samples, int16_t limit, int n) {
  int survivors = 0;
  for (; n > 0; n -= 8, samples += 8) {
    mve_pred16_t active = vctp16q(n);
    int16x8_t x = vld1q_z(samples, active);
    mve_pred16_t above = vcmpgtq_m(x, limit, active), below = vcmpltq_m(x, (int16_t)-limit, active);
    int16x8_t y = vaddq_m(vsubq_m(vdupq_n_s16(0), x, limit, above), x, limit, below);
    vst1q_p(samples, vshlq_x_n(y, 1, active), active);
    survivors = vaddvaq_p(survivors, vdupq_n_s16(1), above | below);
  }
  return survivors;
}

TRIAL(n) {
  int16_t *samples = ARRAY(int16_t, n, -999, 999);
  int16_t limit = pick(200, 500);
  CALL_FOR_VALUE(soft_threshold(samples, limit, n));
}
