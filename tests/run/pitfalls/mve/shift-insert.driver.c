#include <arm_mve.h>

#include "check.h"

uint16x8_t pack(uint16x8_t, uint16x8_t);

uint16_t low[CALLS * 8], high[CALLS * 8], got[CALLS * 8], want[CALLS * 8];

int main(void) {
  FILL(low), FILL(high);
  REPEAT(vst1q(got + 8 * i, pack(vld1q(low + 8 * i), vld1q(high + 8 * i))));
  for (int i = 0; i < CALLS * 8; i++) want[i] = high[i] << 5 | (low[i] & 31);
  SAME("pack", got, want);
  return mismatches != 0;
}
