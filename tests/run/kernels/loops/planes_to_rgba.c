// Interleaved stores, four ways.
#include "../kernel.h"

KERNEL void planes_to_rgba(uint8_t *restrict rgba, const uint8_t *r, const uint8_t *g, const uint8_t *b, uint8_t alpha,
                           int n) {
  for (int i = 0; i < n; i++) {
    rgba[4 * i] = r[i];
    rgba[4 * i + 1] = g[i];
    rgba[4 * i + 2] = b[i];
    rgba[4 * i + 3] = alpha;
  }
}

TRIAL(n) {
  uint8_t *rgba = OUTPUT(uint8_t, 4 * n);
  uint8_t *r = ARRAY(uint8_t, n, 0, 255), *g = ARRAY(uint8_t, n, 0, 255), *b = ARRAY(uint8_t, n, 0, 255);
  uint8_t alpha = pick(0, 255);
  CALL(planes_to_rgba(rgba, r, g, b, alpha, n));
}
