// A fixed-point FIR filter whose number of taps is known only at run time.
#include "../kernel.h"

KERNEL void fir_q15(int16_t *restrict out, const int16_t *in, const int16_t *taps, int tap_count, int n) {
  for (int i = 0; i < n; i++) {
    int32_t sum = 0;
    for (int k = 0; k < tap_count; k++) sum += in[i + k] * taps[k];
    out[i] = CLAMP(sum >> 15, INT16_MIN, INT16_MAX);
  }
}

TRIAL(n) {
  int count = (n + 7) / 8, tap_count = 21 + n % 23;
  int16_t *out = OUTPUT(int16_t, count), *in = ARRAY(int16_t, count + tap_count - 1, INT16_MIN, INT16_MAX);
  int16_t *taps = ARRAY(int16_t, tap_count, -1500, 1500);
  CALL(fir_q15(out, in, taps, tap_count, count));
}
