// histcnt between a gather and a scatter: lanes that hit the same bin are counted together.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL void histogram(uint32_t *bins, const uint8_t *pixels, int64_t n) {
  for (int64_t i = 0; i < n; i += svcntw()) {
    svbool_t active = svwhilelt_b32(i, n);
    svuint32_t bin = svld1ub_u32(active, pixels + i);
    svuint32_t count = svadd_x(active, svld1_gather_index(active, bins, bin), svhistcnt_z(active, bin, bin));
    svst1_scatter_index(active, bins, bin, count);
  }
}

TRIAL(n) {
  uint32_t *bins = ARRAY(uint32_t, 24, 0, 9);
  uint8_t *pixels = ARRAY(uint8_t, n, 0, 23);
  CALL(histogram(bins, pixels, n));
}
