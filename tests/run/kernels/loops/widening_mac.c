// Widening: accumulates 16-bit products into a 32-bit array.
#include "../kernel.h"

KERNEL void widening_mac(int32_t *restrict sums, const int16_t *a, const int16_t *b, int n) {
  for (int i = 0; i < n; i++) sums[i] += a[i] * b[i];
}

TRIAL(n) {
  int32_t *sums = ARRAY(int32_t, n, -99999, 99999);
  int16_t *a = ARRAY(int16_t, n, INT16_MIN, INT16_MAX), *b = ARRAY(int16_t, n, INT16_MIN, INT16_MAX);
  CALL(widening_mac(sums, a, b, n));
}
