// A call in the outer loop, across which the inner loop's splatted constants stay live.
#include "../kernel.h"

KERNEL void gain_per_block(int32_t *restrict out, const int32_t *in, int32_t offset, int32_t low, int32_t high,
                           int blocks, int size) {
  for (int block = 0; block < blocks; block++, in += size, out += size) {
    int32_t gain = opaque(block + 2);
    for (int i = 0; i < size; i++) {
      int32_t level = in[i] * gain + offset;
      out[i] = CLAMP(level, low, high);
    }
  }
}

TRIAL(n) {
  int blocks = 6, size = MIN(n, 70);
  int32_t *out = OUTPUT(int32_t, blocks * size), *in = ARRAY(int32_t, blocks * size, -999, 999);
  int32_t offset = pick(-99, 99), low = pick(-3000, -2000), high = pick(2000, 3000);
  CALL(gain_per_block(out, in, offset, low, high, blocks, size));
}
