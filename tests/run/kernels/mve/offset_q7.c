// The plainest vctp loop: a saturating add, which should become a tail-predicated hardware loop.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL void offset_q7(int8_t *out, const int8_t *in, int8_t offset, int n) {
  for (; n > 0; n -= 16, in += 16, out += 16) {
    mve_pred16_t active = vctp8q(n);
    vst1q_p(out, vqaddq(vld1q_z(in, active), offset), active);
  }
}

TRIAL(n) {
  int8_t *out = OUTPUT(int8_t, n), *in = ARRAY(int8_t, n, -128, 127);
  int8_t offset = pick(-90, 90);
  CALL(offset_q7(out, in, offset, n));
}
