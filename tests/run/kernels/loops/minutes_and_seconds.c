// Division and remainder by a constant.
#include "../kernel.h"

KERNEL void minutes_and_seconds(uint16_t *restrict minutes, uint8_t *restrict seconds, const uint16_t *time, int n) {
  for (int i = 0; i < n; i++) {
    minutes[i] = time[i] / 60;
    seconds[i] = time[i] % 60;
  }
}

TRIAL(n) {
  uint16_t *minutes = OUTPUT(uint16_t, n), *time = ARRAY(uint16_t, n, 0, UINT16_MAX);
  uint8_t *seconds = OUTPUT(uint8_t, n);
  CALL(minutes_and_seconds(minutes, seconds, time, n));
}
