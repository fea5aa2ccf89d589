// The SVE calling convention: predicates, vectors and tuples as arguments and as results.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL svbool_t inside(svbool_t active, svint32x2_t point, svint32_t radius) {
  svint32_t x = svget2(point, 0), y = svget2(point, 1);
  return svcmple(active, svmla_x(active, svmul_x(active, x, x), y, y), svmul_x(active, radius, radius));
}

KERNEL svint32x2_t rotate(svbool_t chosen, svint32_t shift, svint32x2_t point) {
  svint32_t x = svget2(point, 0), y = svget2(point, 1);
  return svcreate2(svsel(chosen, svsub_x(chosen, shift, y), x), svsel(chosen, x, y));
}

KERNEL int vector_calls(int32_t *points, int32_t radius, int32_t shift, int n) {
  int moved = 0;
  for (int i = 0; i < n; i += svcntw()) {
    svbool_t active = svwhilelt_b32(i, n);
    svint32x2_t point = svld2(active, points + 2 * i);
    svbool_t chosen = inside(active, point, svdup_s32(radius));
    svst2(active, points + 2 * i, rotate(chosen, svdup_s32(shift), point));
    moved += svcntp_b32(active, chosen);
  }
  return moved;
}

TRIAL(n) {
  int count = MIN(n, 400);
  int32_t *points = ARRAY(int32_t, 2 * count, -99, 99);
  int32_t radius = pick(60, 90), shift = pick(-9, 9);
  CALL_FOR_VALUE(vector_calls(points, radius, shift, count));
}
