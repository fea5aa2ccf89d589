// Prefix dependence: a scalar running sum, then a vector loop that adds the row above.
#include "../kernel.h"

KERNEL void integral_row(uint32_t *restrict row, const uint32_t *above, const uint8_t *pixels, int n) {
  uint32_t sum = 0;
  for (int i = 0; i < n; i++) row[i] = sum += pixels[i];
  for (int i = 0; i < n; i++) row[i] += above[i];
}

TRIAL(n) {
  uint32_t *row = OUTPUT(uint32_t, n), *above = ARRAY(uint32_t, n, 0, 999999);
  uint8_t *pixels = ARRAY(uint8_t, n, 0, 255);
  CALL(integral_row(row, above, pixels, n));
}
