// Early exit. Clang vectorises such a loop only if it may read the whole array, hence the fixed size.
#include "../kernel.h"

enum { BLOCK = 512 };

KERNEL int find_byte(const uint8_t block[static BLOCK], uint8_t wanted) {
  for (int i = 0; i < BLOCK; i++)
    if (block[i] == wanted) return i;
  return -1;
}

TRIAL(n) {
  uint8_t *block = ARRAY(uint8_t, BLOCK, 0, 199);
  uint8_t wanted = pick(200, 255);
  if (n < BLOCK) block[n] = block[n + 2] = wanted;
  CALL_FOR_VALUE(find_byte(block, wanted));
}
