#include <arm_sve.h>

#include "check.h"

svbool_t implies(svbool_t, svbool_t, svbool_t);

_Alignas(16) uint8_t in[CALLS][3][MAX_BYTES / 8], got[CALLS][MAX_BYTES / 8], want[CALLS][MAX_BYTES / 8];

int main(void) {
  FILL(in);
  REPEAT(*(svbool_t *)got[i] = implies(*(svbool_t *)in[i][0], *(svbool_t *)in[i][1], *(svbool_t *)in[i][2]));
  for (int i = 0; i < CALLS; i++)
    for (int byte = 0; byte < svcntd(); byte++) want[i][byte] = in[i][0][byte] & (in[i][1][byte] | ~in[i][2][byte]);
  SAME("implies", got, want);
  return mismatches != 0;
}
