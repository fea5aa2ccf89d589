// Saturating arithmetic: adds one audio track to another.
#include "../kernel.h"

KERNEL void saturating_mix(int16_t *restrict mix, const int16_t *track, size_t n) {
  for (size_t i = 0; i < n; i++) {
    int32_t sum = mix[i] + track[i];
    mix[i] = CLAMP(sum, INT16_MIN, INT16_MAX);
  }
}

TRIAL(n) {
  int16_t *mix = ARRAY(int16_t, n, INT16_MIN, INT16_MAX), *track = ARRAY(int16_t, n, INT16_MIN, INT16_MAX);
  CALL(saturating_mix(mix, track, n));
}
