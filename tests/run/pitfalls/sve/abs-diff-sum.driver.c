#include <arm_sve.h>

#include "check.h"

svuint32_t add_distances(svuint32_t, svuint16_t, svuint16_t);

_Alignas(16) uint16_t a[CALLS][MAX_BYTES / 2], b[CALLS][MAX_BYTES / 2];

int main(void) {
  FILL(a), FILL(b);
  svuint32_t sums = svdup_u32(0);
  REPEAT(sums = add_distances(sums, *(svuint16_t *)a[i], *(svuint16_t *)b[i]));
  // Which lane receives which difference is not specified, so only the total is compared.
  uint32_t got = svaddv(svptrue_b32(), sums), want = 0;
  for (int i = 0; i < CALLS; i++)
    for (int lane = 0; lane < svcnth(); lane++) want += __builtin_abs(a[i][lane] - b[i][lane]);
  same("add_distances", &got, &want, sizeof got);
  return mismatches != 0;
}
