// vld4q and vst4q, whose tuples take half of the register file, with bottom and top multiplies.
#include <arm_mve.h>

#include "../kernel.h"

static uint8x16_t scale(uint8x16_t channel, uint8x16_t alpha) {
  uint8x16_t bottom = vrshrnbq(vuninitializedq_u8(), vmullbq_int(channel, alpha), 8);
  return vrshrntq(bottom, vmulltq_int(channel, alpha), 8);
}

KERNEL void premultiply(uint8_t *rgba, int blocks) {
  for (; blocks > 0; blocks--, rgba += 64) {
    uint8x16x4_t pixel = vld4q(rgba);
    for (int c = 0; c < 3; c++) pixel.val[c] = scale(pixel.val[c], pixel.val[3]);
    vst4q(rgba, pixel);
  }
}

TRIAL(n) {
  int blocks = (n + 15) / 16;
  uint8_t *rgba = ARRAY(uint8_t, 64 * blocks, 0, 255);
  CALL(premultiply(rgba, blocks));
}
