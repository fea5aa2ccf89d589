// Reductions to a value and to an index: the last position of the lowest cost.
#include "../kernel.h"

KERNEL int argmin(const int32_t *costs, int n) {
  int32_t lowest = INT32_MAX;
  for (int i = 0; i < n; i++) lowest = MIN(lowest, costs[i]);
  int position = -1;
  for (int i = 0; i < n; i++)
    if (costs[i] == lowest) position = i;
  return position;
}

TRIAL(n) {
  int32_t *costs = ARRAY(int32_t, n, 5, 500);
  CALL_FOR_VALUE(argmin(costs, n));
}
