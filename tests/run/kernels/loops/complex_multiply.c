// Interleaved loads and stores, two ways: multiplies two spectra.
#include "../kernel.h"

KERNEL void complex_multiply(float *restrict out, const float *a, const float *b, int n) {
#pragma clang fp contract(fast)
  for (int i = 0; i < n; i++) {
    out[2 * i] = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
    out[2 * i + 1] = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
  }
}

TRIAL(n) {
  float *out = OUTPUT(float, 2 * n), *a = ARRAY(float, 2 * n, -99, 99), *b = ARRAY(float, 2 * n, 1, 99);
  CALL(complex_multiply(out, a, b, n));
}
