// A loop whose predicate shrinks until no lane is left: Collatz steps, with merging operations.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL void escape_time(uint16_t *steps, const uint16_t *starts, int limit, int n) {
  for (int i = 0; i < n; i += svcnth()) {
    svbool_t active = svwhilelt_b16(i, n);
    svuint16_t x = svld1(active, starts + i), count = svdup_u16(0);
    svbool_t running = svcmpgt(active, x, 1);
    for (int step = 0; step < limit && svptest_any(active, running); step++) {
      svbool_t odd = svcmpne(running, svand_x(running, x, 1), 0);
      x = svmad_m(odd, x, svdup_u16(3), 1);
      x = svlsr_m(svbic_z(active, running, odd), x, 1);
      count = svadd_m(running, count, 1);
      running = svcmpgt(running, x, 1);
    }
    svst1(active, steps + i, count);
  }
}

TRIAL(n) {
  int count = MIN(n, 150), limit = pick(15, 22);
  uint16_t *steps = OUTPUT(uint16_t, count), *starts = ARRAY(uint16_t, count, 1, 26);
  CALL(escape_time(steps, starts, limit, count));
}
