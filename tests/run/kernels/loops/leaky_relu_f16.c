// Half precision: adds a bias, and scales what is negative.
#include "../kernel.h"

KERNEL void leaky_relu_f16(_Float16 *restrict out, const _Float16 *in, const _Float16 *bias, _Float16 slope, int n) {
  for (int i = 0; i < n; i++) {
    _Float16 x = in[i] + bias[i];
    out[i] = x < 0 ? x * slope : x;
  }
}

TRIAL(n) {
  _Float16 *out = OUTPUT(_Float16, n), *in = ARRAY(_Float16, n, -100, 100), *bias = ARRAY(_Float16, n, -100, 100);
  _Float16 slope = pick(1, 3) / 8.0f;
  CALL(leaky_relu_f16(out, in, bias, slope, n));
}
