#include <arm_sve.h>

#include "check.h"

void store_either(uint8_t *, svbool_t, svuint8_t, svuint8_t);

_Alignas(16) uint8_t mask[CALLS][MAX_BYTES / 8], yes[CALLS][MAX_BYTES], no[CALLS][MAX_BYTES];
_Alignas(16) uint8_t got[CALLS][MAX_BYTES], want[CALLS][MAX_BYTES];

int main(void) {
  FILL(mask), FILL(yes), FILL(no);
  REPEAT(store_either(got[i], *(svbool_t *)mask[i], *(svuint8_t *)yes[i], *(svuint8_t *)no[i]));
  for (int i = 0; i < CALLS; i++)
    for (int lane = 0; lane < svcntb(); lane++) want[i][lane] = (mask[i][lane / 8] >> lane % 8 & 1 ? yes : no)[i][lane];
  SAME("store_either", got, want);
  return mismatches != 0;
}
