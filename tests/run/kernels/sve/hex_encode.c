// tbl and st2: two digits for each byte.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL void hex_encode(uint8_t *text, const uint8_t *bytes, const uint8_t digits[16], size_t n) {
  svuint8_t table = svld1rq(svptrue_b8(), digits);
  for (size_t i = 0; i < n; i += svcntb()) {
    svbool_t active = svwhilelt_b8(i, n);
    svuint8_t byte = svld1(active, bytes + i);
    svuint8_t high = svtbl(table, svlsr_x(active, byte, 4)), low = svtbl(table, svand_x(active, byte, 15));
    svst2(active, text + 2 * i, svcreate2(high, low));
  }
}

TRIAL(n) {
  uint8_t *text = OUTPUT(uint8_t, 2 * n), *bytes = ARRAY(uint8_t, n, 0, 255), *digits = ARRAY(uint8_t, 16, '0', 'z');
  CALL(hex_encode(text, bytes, digits, n));
}
