// Narrowing: rounds a mix bus to 16-bit samples, with saturation.
#include "../kernel.h"

KERNEL void narrow_to_pcm(int16_t *restrict pcm, const int32_t *bus, int n) {
  for (int i = 0; i < n; i++) {
    int32_t rounded = (bus[i] + 128) >> 8;
    pcm[i] = CLAMP(rounded, INT16_MIN, INT16_MAX);
  }
}

TRIAL(n) {
  int16_t *pcm = OUTPUT(int16_t, n);
  int32_t *bus = ARRAY(int32_t, n, -12000000, 12000000);
  CALL(narrow_to_pcm(pcm, bus, n));
}
