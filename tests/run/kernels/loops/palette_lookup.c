// Gather with byte indices: expands an indexed image.
#include "../kernel.h"

KERNEL void palette_lookup(uint32_t *restrict pixels, const uint8_t *indices, const uint32_t *palette, int n) {
  for (int i = 0; i < n; i++) pixels[i] = palette[indices[i]];
}

TRIAL(n) {
  uint32_t *pixels = OUTPUT(uint32_t, n), *palette = ARRAY(uint32_t, 256, 0, UINT32_MAX);
  uint8_t *indices = ARRAY(uint8_t, n, 0, 255);
  CALL(palette_lookup(pixels, indices, palette, n));
}
