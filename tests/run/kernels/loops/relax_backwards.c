// A loop that counts down and stores conditionally: one step of a shortest-path search.
#include "../kernel.h"

KERNEL void relax_backwards(int32_t *restrict best, const int32_t *via, int32_t cost, int n) {
  for (int i = n - 1; i >= 0; i--)
    if (via[i] + cost < best[i]) best[i] = via[i] + cost;
}

TRIAL(n) {
  int32_t *best = ARRAY(int32_t, n, 0, 999), *via = ARRAY(int32_t, n, 0, 999);
  int32_t cost = pick(1, 99);
  CALL(relax_backwards(best, via, cost, n));
}
