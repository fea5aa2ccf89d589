// Reduction: a floating-point dot product that may be summed in any order.
#include "../kernel.h"

KERNEL float dot_f32(const float *a, const float *b, int n) {
#pragma clang fp reassociate(on)
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

TRIAL(n) {
  float *a = ARRAY(float, n, -50, 50), *b = ARRAY(float, n, -50, 50);
  CALL_FOR_VALUE(dot_f32(a, b, n));
}
