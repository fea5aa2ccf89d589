// vpsel, vidup with write-back and vmaxv: the first position of the highest score.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL uint32_t argmax(const int32_t *scores, int n) {
  int32x4_t best = vdupq_n_s32(INT32_MIN);
  uint32x4_t where = vdupq_n_u32(UINT32_MAX);
  uint32_t next = 0;
  for (; n > 0; n -= 4, scores += 4) {
    mve_pred16_t active = vctp32q(n);
    int32x4_t score = vld1q_z(scores, active);
    mve_pred16_t better = vcmpgtq_m(score, best, active);
    best = vpselq(score, best, better);
    where = vpselq(vidupq_wb_u32(&next, 1), where, better);
  }
  return vminvq_p(UINT32_MAX, where, vcmpeqq(best, vmaxvq(INT32_MIN, best)));
}

TRIAL(n) {
  int32_t *scores = ARRAY(int32_t, n, -500, -5);
  CALL_FOR_VALUE(argmax(scores, n));
}
