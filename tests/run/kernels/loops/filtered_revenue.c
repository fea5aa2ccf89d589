// Conditional reduction over columns of three widths: SELECT SUM(price * discount) WHERE ...
#include "../kernel.h"

KERNEL int64_t filtered_revenue(const int32_t *price, const uint8_t *discount, const uint16_t *day, uint16_t since,
                                int n) {
  int64_t revenue = 0;
  for (int i = 0; i < n; i++)
    if (day[i] >= since && discount[i] > 4) revenue += (int64_t)price[i] * discount[i];
  return revenue;
}

TRIAL(n) {
  int32_t *price = ARRAY(int32_t, n, -1000, INT32_MAX);
  uint8_t *discount = ARRAY(uint8_t, n, 0, 15);
  uint16_t *day = ARRAY(uint16_t, n, 0, 40000);
  uint16_t since = pick(5000, 15000);
  CALL_FOR_VALUE(filtered_revenue(price, discount, day, since, n));
}
