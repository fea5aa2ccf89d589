// Reduction: the population count of a difference.
#include "../kernel.h"

KERNEL uint32_t hamming_distance(const uint32_t *a, const uint32_t *b, int n) {
  uint32_t bits = 0;
  for (int i = 0; i < n; i++) bits += __builtin_popcount(a[i] ^ b[i]);
  return bits;
}

TRIAL(n) {
  uint32_t *a = ARRAY(uint32_t, n, 0, UINT32_MAX), *b = ARRAY(uint32_t, n, 0, UINT32_MAX);
  CALL_FOR_VALUE(hamming_distance(a, b, n));
}
