// A gather with write-back: copies one column of a matrix whose rows are five words long.
#include <arm_mve.h>

#include "../kernel.h"

enum { ROW_BYTES = 5 * sizeof(int32_t) };

KERNEL void read_column(int32_t *out, const int32_t *column, int rows) {
  uint32x4_t addresses = vaddq(vmulq(vidupq_n_u32(0, 1), ROW_BYTES), (uint32_t)column - 4 * ROW_BYTES);
  for (; rows > 0; rows -= 4, out += 4) {
    mve_pred16_t active = vctp32q(rows);
    vst1q_p(out, vldrwq_gather_base_wb_z_s32(&addresses, 4 * ROW_BYTES, active), active);
  }
}

TRIAL(n) {
  int32_t *out = OUTPUT(int32_t, n), *matrix = ARRAY(int32_t, 5 * n, INT32_MIN, INT32_MAX);
  CALL(read_column(out, matrix + n % 5, n));
}
