// fcmla: adds conj(a) b to a complex array.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL void correlate(float *sums, const float *a, const float *b, int n) {
  for (int i = 0; i < 2 * n; i += svcntw()) {
    svbool_t active = svwhilelt_b32(i, 2 * n);
    svfloat32_t x = svld1(active, a + i), y = svld1(active, b + i);
    svfloat32_t sum = svcmla_x(active, svld1(active, sums + i), x, y, 0);
    svst1(active, sums + i, svcmla_x(active, sum, x, y, 270));
  }
}

TRIAL(n) {
  float *sums = ARRAY(float, 2 * n, -99, 99), *a = ARRAY(float, 2 * n, -99, 99), *b = ARRAY(float, 2 * n, -99, 99);
  CALL(correlate(sums, a, b, n));
}
