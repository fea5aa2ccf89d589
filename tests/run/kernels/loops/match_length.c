// Early exit from arrays of unknown size, as in a compressor. It stays scalar.
#include "../kernel.h"

KERNEL int match_length(const uint8_t *a, const uint8_t *b, int limit) {
  int length = 0;
  while (length < limit && a[length] == b[length]) length++;
  return length;
}

TRIAL(n) {
  uint8_t *a = ARRAY(uint8_t, n, 0, 255), *b = OUTPUT(uint8_t, n);
  int same = n % 3 ? n : n - n / 8;
  for (int i = 0; i < same; i++) b[i] = a[i];
  CALL_FOR_VALUE(match_length(a, b, n));
}
