#include <stdint.h>
#include <stdio.h>

void blend(uint8_t *out, const uint8_t *a, const uint8_t *b, int count);

int main(void) {
  uint8_t a[100], b[100], out[100];
  for (int i = 0; i < 100; i++) a[i] = 2 * i, b[i] = 64;
  blend(out, a, b, 100);
  int sum = 0;
  for (int i = 0; i < 100; i++) sum += out[i];
  printf("checksum %d\n", sum);
}
