// A sliding window of minima and maxima.
#include "../kernel.h"

KERNEL void median_of_three(int16_t *restrict out, const int16_t *in, int n) {
  for (int i = 0; i < n; i++) {
    int16_t low = MIN(in[i], in[i + 1]), high = MAX(in[i], in[i + 1]);
    out[i] = MAX(low, MIN(high, in[i + 2]));
  }
}

TRIAL(n) {
  int16_t *out = OUTPUT(int16_t, n), *in = ARRAY(int16_t, n + 2, INT16_MIN, INT16_MAX);
  CALL(median_of_three(out, in, n));
}
