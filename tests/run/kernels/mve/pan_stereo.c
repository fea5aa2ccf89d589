// vld2q, vqdmulh and vst2q on whole vectors; these cannot be predicated, so the rest is gathered.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL void pan_stereo(int16_t *frames, int16_t left, int16_t right, int n) {
  for (; n >= 8; n -= 8, frames += 16) {
    int16x8x2_t frame = vld2q(frames);
    frame.val[0] = vqdmulhq(frame.val[0], left);
    frame.val[1] = vqdmulhq(frame.val[1], right);
    vst2q(frames, frame);
  }
  mve_pred16_t active = vctp16q(n);
  uint16x8_t evens = vidupq_n_u16(0, 2), odds = vidupq_n_u16(1, 2);
  int16x8_t lefts = vldrhq_gather_shifted_offset_z(frames, evens, active);
  int16x8_t rights = vldrhq_gather_shifted_offset_z(frames, odds, active);
  vstrhq_scatter_shifted_offset_p(frames, evens, vqdmulhq(lefts, left), active);
  vstrhq_scatter_shifted_offset_p(frames, odds, vqdmulhq(rights, right), active);
}

TRIAL(n) {
  int16_t *frames = ARRAY(int16_t, 2 * n, INT16_MIN, INT16_MAX);
  int16_t left = pick(INT16_MIN, INT16_MAX), right = pick(INT16_MIN, INT16_MAX);
  CALL(pan_stereo(frames, left, right, n));
}
