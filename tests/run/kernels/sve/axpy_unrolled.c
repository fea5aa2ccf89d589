// A whilelt loop unrolled twice, whose second vector is addressed in multiples of the vector length.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL void axpy_unrolled(float *y, const float *x, float a, int64_t n) {
  for (int64_t i = 0; i < n; i += 2 * svcntw()) {
    svbool_t first = svwhilelt_b32(i, n), second = svwhilelt_b32(i + (int64_t)svcntw(), n);
    svfloat32_t y0 = svmla_x(first, svld1(first, y + i), svld1(first, x + i), a);
    svfloat32_t y1 = svmla_x(second, svld1_vnum(second, y + i, 1), svld1_vnum(second, x + i, 1), a);
    svst1(first, y + i, y0);
    svst1_vnum(second, y + i, 1, y1);
  }
}

TRIAL(n) {
  float *y = ARRAY(float, n, -999, 999), *x = ARRAY(float, n, -999, 999);
  float a = pick(2, 9);
  CALL(axpy_unrolled(y, x, a, n));
}
