// Bit fields of halfwords, spread over three planes of bytes.
#include "../kernel.h"

KERNEL void unpack_rgb565(uint8_t *restrict r, uint8_t *restrict g, uint8_t *restrict b, const uint16_t *in, int n) {
  for (int i = 0; i < n; i++) {
    r[i] = in[i] >> 11 << 3;
    g[i] = (in[i] >> 5 & 63) << 2;
    b[i] = in[i] << 3;
  }
}

TRIAL(n) {
  uint8_t *r = OUTPUT(uint8_t, n), *g = OUTPUT(uint8_t, n), *b = OUTPUT(uint8_t, n);
  uint16_t *in = ARRAY(uint16_t, n, 0, UINT16_MAX);
  CALL(unpack_rgb565(r, g, b, in, n));
}
