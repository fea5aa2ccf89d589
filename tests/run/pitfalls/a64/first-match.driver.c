#include <arm_neon.h>

#include "check.h"

uint32_t first_above(uint16x8_t, uint16x8_t);

uint16_t values[CALLS][8], limits[CALLS][8];
uint32_t got[CALLS], want[CALLS];

int main(void) {
  FILL(values), FILL(limits);
  for (int i = 0; i < CALLS; i++) memcpy(limits[i], values[i], i % 9 * sizeof(uint16_t));
  REPEAT(got[i] = first_above(vld1q_u16(values[i]), vld1q_u16(limits[i])));
  for (int i = 0; i < CALLS; i++)
    while (want[i] < 8 && values[i][want[i]] <= limits[i][want[i]]) want[i]++;
  SAME("first_above", got, want);
  return mismatches != 0;
}
