// Reduction: squares of the differences of bytes.
#include "../kernel.h"

KERNEL uint32_t squared_error(const uint8_t *a, const uint8_t *b, int n) {
  uint32_t sum = 0;
  for (int i = 0; i < n; i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

TRIAL(n) {
  uint8_t *a = ARRAY(uint8_t, n, 0, 255), *b = ARRAY(uint8_t, n, 0, 255);
  CALL_FOR_VALUE(squared_error(a, b, n));
}
