// Nested conditions: each branch loads and stores under a different mask.
#include "../kernel.h"

KERNEL void three_way_split(int16_t *restrict low, int16_t *restrict middle, int16_t *restrict high, const int16_t *in,
                            int16_t band, int n) {
  for (int i = 0; i < n; i++) {
    if (in[i] < -band)
      low[i] += in[i];
    else if (in[i] > band)
      high[i] = in[i] - band;
    else
      middle[i] = in[i] * 3;
  }
}

TRIAL(n) {
  int16_t *low = ARRAY(int16_t, n, -900, 900), *middle = OUTPUT(int16_t, n), *high = OUTPUT(int16_t, n);
  int16_t *in = ARRAY(int16_t, n, -900, 900);
  int16_t band = pick(200, 400);
  CALL(three_way_split(low, middle, high, in, band, n));
}
