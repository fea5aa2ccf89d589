#include <arm_sve.h>

#include "check.h"

svuint16_t three_sizes(const int16_t *);

int16_t in[CALLS][MAX_BYTES / 8];
_Alignas(16) uint16_t got[CALLS][MAX_BYTES / 2], want[CALLS][MAX_BYTES / 2];

int main(void) {
  FILL(in);
  REPEAT(*(svuint16_t *)got[i] = three_sizes(in[i]));
  for (int i = 0; i < CALLS; i++)
    for (int word = 0; word < svcntw(); word++) {
      uint32_t bits = (int64_t)in[i][word / 2] >> word % 2 * 32;
      want[i][2 * word] = __builtin_bitreverse16(__builtin_popcount(bits));
    }
  SAME("three_sizes", got, want);
  return mismatches != 0;
}
