// Reduction: the sum of absolute differences, as in motion estimation.
#include "../kernel.h"

KERNEL uint32_t absolute_differences(const uint8_t *a, const uint8_t *b, int n) {
  uint32_t sum = 0;
  for (int i = 0; i < n; i++) sum += __builtin_abs(a[i] - b[i]);
  return sum;
}

TRIAL(n) {
  uint8_t *a = ARRAY(uint8_t, n, 0, 255), *b = ARRAY(uint8_t, n, 0, 255);
  CALL_FOR_VALUE(absolute_differences(a, b, n));
}
