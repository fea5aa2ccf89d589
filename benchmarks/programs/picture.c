#include "common.h"

// Gradients, flat squares and a little noise, so that it compresses somewhat like a photograph.
void random_picture(uint8_t *pixels, int width, int height, int channels) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      for (int c = 0; c < channels; c++)
        *pixels++ = (x / 16 + y / 12) % 3 ? x * (c + 1) + y * y / 32 + random32() % 6 : 60 * c + y / 12;
}
