#include <arm_sve.h>

#include "check.h"

svuint8_t apply_gain(svuint8_t, svuint8_t);

_Alignas(16) uint8_t pixels[CALLS][MAX_BYTES], gains[CALLS][MAX_BYTES], got[CALLS][MAX_BYTES], want[CALLS][MAX_BYTES];

int main(void) {
  FILL(pixels), FILL(gains);
  REPEAT(*(svuint8_t *)got[i] = apply_gain(*(svuint8_t *)pixels[i], *(svuint8_t *)gains[i]));
  for (int i = 0; i < CALLS; i++)
    for (int lane = 0; lane < svcntb(); lane++) {
      int scaled = pixels[i][lane] * gains[i][lane] >> 6;
      want[i][lane] = scaled > 255 ? 255 : scaled;
    }
  SAME("apply_gain", got, want);
  return mismatches != 0;
}
