// A 3x3 stencil on bytes: edge strength, saturated.
#include "../kernel.h"

KERNEL void sobel_row(uint8_t *restrict edges, const uint8_t *image, int stride, int n) {
  const uint8_t *top = image, *middle = top + stride, *bottom = middle + stride;
  for (int i = 0; i < n; i++) {
    int dx = top[i + 2] - top[i] + 2 * (middle[i + 2] - middle[i]) + bottom[i + 2] - bottom[i];
    int dy = bottom[i] - top[i] + 2 * (bottom[i + 1] - top[i + 1]) + bottom[i + 2] - top[i + 2];
    int strength = __builtin_abs(dx) + __builtin_abs(dy);
    edges[i] = MIN(strength, 255);
  }
}

TRIAL(n) {
  int width = MIN(n, 400);
  uint8_t *edges = OUTPUT(uint8_t, width), *image = ARRAY(uint8_t, 3 * (width + 2), 90, 190);
  CALL(sobel_row(edges, image, width + 2, width));
}
