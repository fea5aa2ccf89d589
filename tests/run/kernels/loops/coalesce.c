// Conditional load: SQL's COALESCE on a nullable column, whose trailing nulls have no storage.
#include "../kernel.h"

KERNEL void coalesce(int32_t *restrict out, const int32_t *values, const uint8_t *present, int32_t fallback, int n) {
  for (int i = 0; i < n; i++) out[i] = present[i] ? values[i] : fallback;
}

TRIAL(n) {
  int stored = n - n / 4;
  int32_t *out = OUTPUT(int32_t, n), *values = ARRAY(int32_t, stored, INT32_MIN, INT32_MAX);
  uint8_t *present = ARRAY(uint8_t, n, 0, 1);
  for (int i = stored; i < n; i++) present[i] = 0;
  int32_t fallback = pick(-9, 9);
  CALL(coalesce(out, values, present, fallback, n));
}
