// Quantised inference: a fully connected layer with 8-bit weights and 32-bit sums.
#include "../kernel.h"

KERNEL void dense_layer_i8(int32_t *restrict out, const int8_t *weights, const int8_t *in, const int32_t *bias,
                           int units, int n) {
  for (int unit = 0; unit < units; unit++) {
    int32_t sum = bias[unit];
    for (int i = 0; i < n; i++) sum += weights[unit * n + i] * in[i];
    out[unit] = MAX(sum, 0);
  }
}

TRIAL(n) {
  int units = 5;
  int32_t *out = OUTPUT(int32_t, units), *bias = ARRAY(int32_t, units, 0, 99999);
  int8_t *weights = ARRAY(int8_t, units * n, -128, 127), *in = ARRAY(int8_t, n, -128, 127);
  CALL(dense_layer_i8(out, weights, in, bias, units, n));
}
