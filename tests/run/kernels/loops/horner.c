// A polynomial with coefficients that are only known at run time.
#include "../kernel.h"

KERNEL void horner(float *restrict y, const float *x, const float *c, int n) {
  for (int i = 0; i < n; i++) y[i] = ((c[3] * x[i] + c[2]) * x[i] + c[1]) * x[i] + c[0];
}

TRIAL(n) {
  float *y = OUTPUT(float, n), *x = ARRAY(float, n, -9, 9), *c = ARRAY(float, 4, -9, 9);
  CALL(horner(y, x, c, n));
}
