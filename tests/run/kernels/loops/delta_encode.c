// Each iteration uses the previous one's input, which becomes a splice of two vectors.
#include "../kernel.h"

KERNEL int32_t delta_encode(uint32_t *restrict codes, const int32_t *values, int32_t previous, int n) {
  for (int i = 0; i < n; i++) {
    int32_t delta = values[i] - previous;
    previous = values[i];
    codes[i] = (uint32_t)delta << 1 ^ delta >> 31;
  }
  return previous;
}

TRIAL(n) {
  uint32_t *codes = OUTPUT(uint32_t, n);
  int32_t *values = ARRAY(int32_t, n, -99999, 99999);
  int32_t previous = pick(-99, 99);
  CALL_FOR_VALUE(delta_encode(codes, values, previous, n));
}
