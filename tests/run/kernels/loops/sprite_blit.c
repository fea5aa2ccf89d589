// Conditional byte store: draws the opaque pixels. The compiler must check whether the rows overlap.
#include "../kernel.h"

KERNEL void sprite_blit(uint8_t *screen, const uint8_t *sprite, uint8_t transparent, int n) {
  for (int i = 0; i < n; i++)
    if (sprite[i] != transparent) screen[i] = sprite[i];
}

TRIAL(n) {
  uint8_t *screen = OUTPUT(uint8_t, n), *sprite = ARRAY(uint8_t, n, 0, 3);
  uint8_t transparent = pick(0, 3);
  CALL(sprite_blit(screen, sprite, transparent, n));
}
