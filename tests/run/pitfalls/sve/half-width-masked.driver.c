#include <arm_neon.h>
#include <sys/mman.h>

#include "check.h"

int16x4_t load_where_positive(const int16_t *, int16x4_t);

int16_t in[CALLS][4], keys[CALLS][4], got[CALLS][4], want[CALLS][4];

int main(void) {
  FILL(in), FILL(keys);
  REPEAT(vst1_s16(got[i], load_where_positive(in[i], vld1_s16(keys[i]))));
  for (int i = 0; i < CALLS; i++)
    for (int lane = 0; lane < 4; lane++) want[i][lane] = keys[i][lane] > 0 ? in[i][lane] : 0;
  SAME("load_where_positive", got, want);

  // Inactive lanes may lie in memory that cannot be read.
  enum { PAGE = 1 << 16 };
  char *pages = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + PAGE, PAGE, PROT_NONE)) return 2;
  int16_t *last = (int16_t *)(pages + PAGE) - 2, edge[4], edge_want[4] = {11, 22};
  last[0] = 11, last[1] = 22;
  vst1_s16(edge, load_where_positive(last, (int16x4_t){1, 1, 0, -1}));
  SAME("at the end of a page", edge, edge_want);
  return mismatches != 0;
}
