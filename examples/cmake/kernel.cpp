#include <stdint.h>

extern "C" void blend(uint8_t *__restrict out, const uint8_t *a, const uint8_t *b, int count) {
  for (int i = 0; i < count; i++) out[i] = (a[i] + b[i] + 1) / 2;
}
