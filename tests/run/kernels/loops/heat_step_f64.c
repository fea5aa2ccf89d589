// A five-point stencil in double precision, on one row of a grid.
#include "../kernel.h"

KERNEL void heat_step_f64(double *restrict out, const double *above, const double *row, const double *below,
                          double rate, int n) {
  for (int i = 0; i < n; i++) out[i] = row[i + 1] + rate * (above[i] + below[i] + row[i] + row[i + 2] - 4 * row[i + 1]);
}

TRIAL(n) {
  double *out = OUTPUT(double, n), *row = ARRAY(double, n + 2, 1, 999);
  double *above = ARRAY(double, n, 1, 999), *below = ARRAY(double, n, 1, 999);
  double rate = pick(1, 7) / 8.0;
  CALL(heat_step_f64(out, above, row, below, rate, n));
}
