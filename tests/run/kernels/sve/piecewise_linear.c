// Spills of both kinds: 18 segments need 54 loop-invariant vectors, and 18 predicates that are used twice.
#include <arm_sve.h>

#include "../kernel.h"

#define SEGMENTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17)
#define LOAD(k) svint16_t knot##k = svdup_s16(knots[k]), slope##k = svdup_s16(slopes[k]), step##k = svdup_s16(steps[k]);
#define COMPARE(k) svbool_t past##k = svcmpgt(active, x, knot##k);
#define BEND(k) y = svmla_m(past##k, y, x, slope##k);
#define STEP(k) y = svadd_m(past##k, y, step##k);

KERNEL void piecewise_linear(int16_t *samples, const int16_t *knots, const int16_t *slopes, const int16_t *steps,
                             int n) {
  SEGMENTS(LOAD)
  for (int i = 0; i < n; i += svcnth()) {
    svbool_t active = svwhilelt_b16(i, n);
    svint16_t x = svld1(active, samples + i), y = x;
    SEGMENTS(COMPARE)
    SEGMENTS(BEND)
    y = svasr_x(active, y, 2);
    SEGMENTS(STEP)
    svst1(active, samples + i, y);
  }
}

TRIAL(n) {
  int count = MIN(n, 400);
  int16_t *samples = ARRAY(int16_t, count, -200, 200), *knots = ARRAY(int16_t, 18, -180, 180);
  int16_t *slopes = ARRAY(int16_t, 18, -8, 8), *steps = ARRAY(int16_t, 18, -99, 99);
  CALL(piecewise_linear(samples, knots, slopes, steps, count));
}
