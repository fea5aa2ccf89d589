// Two stores of different widths under one floating-point comparison.
#include "../kernel.h"

KERNEL void depth_test(float *restrict depths, uint16_t *restrict owners, const float *incoming, int id, int n) {
  for (int i = 0; i < n; i++)
    if (incoming[i] < depths[i]) {
      depths[i] = incoming[i];
      owners[i] = id;
    }
}

TRIAL(n) {
  float *depths = ARRAY(float, n, 0, 99), *incoming = ARRAY(float, n, 0, 99);
  uint16_t *owners = ARRAY(uint16_t, n, 0, 9);
  CALL(depth_test(depths, owners, incoming, 12, n));
}
