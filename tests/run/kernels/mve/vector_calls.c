// The calling convention: vectors and a predicate as arguments, and more vectors live across calls than are preserved.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL int32x4_t smooth(int32x4_t state, int32x4_t x, mve_pred16_t active) {
  return vrhaddq_m(state, state, x, active);
}

KERNEL int32_t vector_calls(int32_t *out, const int32_t *in, int n) {
  int32x4_t fast = vdupq_n_s32(0), slow = fast, low = vdupq_n_s32(INT32_MAX), high = vdupq_n_s32(INT32_MIN);
  for (; n > 0; n -= 4, in += 4, out += 4) {
    mve_pred16_t active = vctp32q(n);
    int32x4_t x = vld1q_z(in, active);
    fast = smooth(fast, x, active);
    slow = smooth(slow, fast, active);
    int32x4_t y = vmlaq(vsubq(x, slow), fast, opaque(3));
    low = vminq_m(low, low, y, active);
    high = vmaxq_m(high, high, y, active);
    vst1q_p(out, y, active);
  }
  return vmaxvq(INT32_MIN, high) ^ vminvq(INT32_MAX, low);
}

TRIAL(n) {
  int count = MIN(n, 400);
  int32_t *out = OUTPUT(int32_t, count), *in = ARRAY(int32_t, count, -9999, 9999);
  CALL_FOR_VALUE(vector_calls(out, in, count));
}
