// Bytes less a zero point, converted to floats and scaled.
#include "../kernel.h"

KERNEL void dequantise(float *restrict out, const int8_t *in, int zero, float scale, int n) {
  for (int i = 0; i < n; i++) out[i] = (in[i] - zero) * scale;
}

TRIAL(n) {
  float *out = OUTPUT(float, n);
  int8_t *in = ARRAY(int8_t, n, INT8_MIN, INT8_MAX);
  CALL(dequantise(out, in, 3, 0.5f, n));
}
