// Pairs of samples, averaged with rounding.
#include "../kernel.h"

KERNEL void downmix(int16_t *restrict mono, const int16_t *stereo, int n) {
  for (int i = 0; i < n; i++) mono[i] = (stereo[2 * i] + stereo[2 * i + 1] + 1) >> 1;
}

TRIAL(n) {
  int16_t *mono = OUTPUT(int16_t, n), *stereo = ARRAY(int16_t, 2 * n, INT16_MIN, INT16_MAX);
  CALL(downmix(mono, stereo, n));
}
