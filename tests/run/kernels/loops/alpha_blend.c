// Widening, then narrowing: blends two 8-bit planes, dividing by 255 with shifts.
#include "../kernel.h"

KERNEL void alpha_blend(uint8_t *restrict back, const uint8_t *front, const uint8_t *alpha, int n) {
  for (int i = 0; i < n; i++) {
    uint16_t mix = front[i] * alpha[i] + back[i] * (255 - alpha[i]) + 128;
    back[i] = (mix + (mix >> 8)) >> 8;
  }
}

TRIAL(n) {
  uint8_t *back = ARRAY(uint8_t, n, 0, 255), *front = ARRAY(uint8_t, n, 0, 255), *alpha = ARRAY(uint8_t, n, 0, 255);
  CALL(alpha_blend(back, front, alpha, n));
}
