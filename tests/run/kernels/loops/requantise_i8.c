// Quantised inference: scales 32-bit sums by a fixed-point multiplier, down to 8 bits.
#include "../kernel.h"

KERNEL void requantise_i8(int8_t *restrict out, const int32_t *sums, int32_t multiplier, int shift, int32_t zero,
                          int n) {
  for (int i = 0; i < n; i++) {
    int32_t scaled = ((int64_t)sums[i] * multiplier) >> 32;
    int32_t level = ((scaled + (1 << (shift - 1))) >> shift) + zero;
    out[i] = CLAMP(level, INT8_MIN, INT8_MAX);
  }
}

TRIAL(n) {
  int8_t *out = OUTPUT(int8_t, n);
  int32_t *sums = ARRAY(int32_t, n, -40000, 40000);
  int32_t multiplier = pick(1 << 30, INT32_MAX), shift = pick(6, 8), zero = pick(-20, 20);
  CALL(requantise_i8(out, sums, multiplier, shift, zero, n));
}
