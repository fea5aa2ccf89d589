// Multiplications, shifts and a rotation on words.
#include "../kernel.h"

KERNEL void mix_hashes(uint32_t *keys, uint32_t seed, int n) {
  for (int i = 0; i < n; i++) {
    uint32_t h = (keys[i] ^ seed) * 0xcc9e2d51u;
    h = (h << 15 | h >> 17) * 0x1b873593u;
    keys[i] = h ^ h >> 16;
  }
}

TRIAL(n) {
  uint32_t *keys = ARRAY(uint32_t, n, 0, UINT32_MAX);
  CALL(mix_hashes(keys, 77, n));
}
