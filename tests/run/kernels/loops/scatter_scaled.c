// Scatter: writes scaled coefficients to their places in a scan order.
#include "../kernel.h"

KERNEL void scatter_scaled(int32_t *restrict block, const int32_t *order, const int16_t *levels, int32_t step, int n) {
  for (int i = 0; i < n; i++) block[order[i]] = levels[i] * step + (levels[i] >> 15);
}

TRIAL(n) {
  int32_t *block = OUTPUT(int32_t, n), *order = permutation(n);
  int16_t *levels = ARRAY(int16_t, n, -2000, 2000);
  int32_t step = pick(1, 90);
  CALL(scatter_scaled(block, order, levels, step, n));
}
