// Conversion: rounds scaled floats to bytes.
#include "../kernel.h"

KERNEL void quantise_f32(uint8_t *restrict out, const float *in, float scale, int32_t zero, int n) {
  for (int i = 0; i < n; i++) {
    int32_t level = (int32_t)__builtin_roundf(in[i] * scale) + zero;
    out[i] = CLAMP(level, 0, 255);
  }
}

TRIAL(n) {
  uint8_t *out = OUTPUT(uint8_t, n);
  float *in = ARRAY(float, n, -400, 400);
  float scale = pick(1, 5) / 8.0f;
  int32_t zero = pick(100, 150);
  CALL(quantise_f32(out, in, scale, zero, n));
}
