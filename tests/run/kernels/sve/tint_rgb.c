// ld3 and st3 on tuples, with widening and narrowing in bottom and top halves.
#include <arm_sve.h>

#include "../kernel.h"

static svuint8_t scale(svuint8_t channel, uint8_t gain) {
  svuint8_t bottom = svqrshrnb(svmullb(channel, gain), 7);
  return svqrshrnt(bottom, svmullt(channel, gain), 7);
}

KERNEL void tint_rgb(uint8_t *bgr, const uint8_t *rgb, uint8_t red, uint8_t blue, size_t n) {
  for (size_t i = 0; i < n; i += svcntb()) {
    svbool_t active = svwhilelt_b8(i, n);
    svuint8x3_t pixel = svld3(active, rgb + 3 * i);
    svst3(active, bgr + 3 * i,
          svcreate3(scale(svget3(pixel, 2), blue), svget3(pixel, 1), scale(svget3(pixel, 0), red)));
  }
}

TRIAL(n) {
  uint8_t *bgr = OUTPUT(uint8_t, 3 * n), *rgb = ARRAY(uint8_t, 3 * n, 0, 255);
  uint8_t red = pick(130, 200), blue = pick(60, 120);
  CALL(tint_rgb(bgr, rgb, red, blue, n));
}
