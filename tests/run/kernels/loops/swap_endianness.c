// Byte swaps of words, in place.
#include "../kernel.h"

KERNEL void swap_endianness(uint32_t *words, int n) {
  for (int i = 0; i < n; i++) words[i] = __builtin_bswap32(words[i]);
}

TRIAL(n) {
  uint32_t *words = ARRAY(uint32_t, n, 0, UINT32_MAX);
  CALL(swap_endianness(words, n));
}
