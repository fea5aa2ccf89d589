#include "check.h"

uint32_t short_dot(const int16_t *, const int16_t *, int);

int16_t a[CALLS][8], b[CALLS][8];
uint32_t got[CALLS], want[CALLS];

int main(void) {
  FILL(a), FILL(b);
  REPEAT(got[i] = short_dot(a[i], b[i], i % 11));
  for (int i = 0; i < CALLS; i++)
    for (int lane = 0; lane < 8 && lane < i % 11; lane++) want[i] += a[i][lane] * b[i][lane];
  SAME("short_dot", got, want);
  return mismatches != 0;
}
