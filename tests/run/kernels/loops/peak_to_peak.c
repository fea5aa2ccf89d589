// Two reductions at once: the minimum and the maximum.
#include "../kernel.h"

KERNEL int32_t peak_to_peak(const int16_t *samples, int n) {
  int32_t low = INT16_MAX, high = INT16_MIN;
  for (int i = 0; i < n; i++) {
    low = MIN(low, samples[i]);
    high = MAX(high, samples[i]);
  }
  return high - low;
}

TRIAL(n) {
  int16_t *samples = ARRAY(int16_t, n, 1000, 9000);  // Positive, so that a zeroed lane would show.
  for (int i = 0; i < n; i++) samples[i] += i;
  CALL_FOR_VALUE(peak_to_peak(samples, n));
}
