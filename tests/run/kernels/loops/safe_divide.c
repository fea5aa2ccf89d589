// A division that must not happen in some lanes.
#include "../kernel.h"

KERNEL void safe_divide(int32_t *restrict means, const int32_t *totals, const int32_t *counts, int n) {
  for (int i = 0; i < n; i++) means[i] = counts[i] ? totals[i] / counts[i] : 0;
}

TRIAL(n) {
  int32_t *means = OUTPUT(int32_t, n), *totals = ARRAY(int32_t, n, -99999, 99999), *counts = ARRAY(int32_t, n, 0, 7);
  CALL(safe_divide(means, totals, counts, n));
}
