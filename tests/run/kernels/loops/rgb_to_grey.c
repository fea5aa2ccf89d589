// Interleaved loads, three ways.
#include "../kernel.h"

KERNEL void rgb_to_grey(uint8_t *restrict grey, const uint8_t *rgb, int n) {
  for (int i = 0; i < n; i++) grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}

TRIAL(n) {
  uint8_t *grey = OUTPUT(uint8_t, n), *rgb = ARRAY(uint8_t, 3 * n, 0, 255);
  CALL(rgb_to_grey(grey, rgb, n));
}
