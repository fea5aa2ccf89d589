// Conditional gather: a row number of -1 means no match, and must not be followed.
#include "../kernel.h"

KERNEL void outer_join(int32_t *restrict totals, const int32_t *rows, const int32_t *table, int n) {
  for (int i = 0; i < n; i++)
    if (rows[i] >= 0) totals[i] += table[rows[i]];
}

TRIAL(n) {
  int32_t *totals = ARRAY(int32_t, n, -999, 999), *rows = ARRAY(int32_t, n, -1, 19),
          *table = ARRAY(int32_t, 20, -999, 999);
  CALL(outer_join(totals, rows, table, n));
}
