// Reduction: a fixed-point dot product with a 64-bit accumulator.
#include "../kernel.h"

KERNEL int64_t dot_q15(const int16_t *a, const int16_t *b, int n) {
  int64_t sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

TRIAL(n) {
  int16_t *a = ARRAY(int16_t, n, INT16_MIN, INT16_MAX), *b = ARRAY(int16_t, n, INT16_MIN, INT16_MAX);
  CALL_FOR_VALUE(dot_q15(a, b, n));
}
