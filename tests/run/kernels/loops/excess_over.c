// Conditional store: records by how much each sample exceeds a limit, and leaves the rest alone.
#include "../kernel.h"

KERNEL void excess_over(int32_t *restrict excess, const int32_t *samples, int32_t limit, int n) {
  for (int i = 0; i < n; i++)
    if (samples[i] > limit) excess[i] = samples[i] - limit;
}

TRIAL(n) {
  int32_t *excess = OUTPUT(int32_t, n), *samples = ARRAY(int32_t, n, -1000, 1000);
  int32_t limit = pick(-100, 100);
  CALL(excess_over(excess, samples, limit, n));
}
