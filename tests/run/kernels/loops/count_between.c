// Conditional count: SELECT COUNT(*) WHERE key BETWEEN low AND high.
#include "../kernel.h"

KERNEL int count_between(const int32_t *keys, int32_t low, int32_t high, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (keys[i] >= low && keys[i] <= high) count++;
  return count;
}

TRIAL(n) {
  int32_t *keys = ARRAY(int32_t, n, -100, 100);
  int32_t low = pick(-60, 0), high = pick(0, 60);
  CALL_FOR_VALUE(count_between(keys, low, high, n));
}
