// First-faulting loads: strlen on a string that ends at an inaccessible page.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL size_t string_length(const uint8_t *text) {
  size_t length = 0;
  for (;;) {
    svsetffr();
    svuint8_t bytes = svldff1(svptrue_b8(), text + length);
    svbool_t loaded = svrdffr();
    svbool_t zeros = svcmpeq(loaded, bytes, 0);
    if (svptest_any(loaded, zeros)) return length + svcntp_b8(loaded, svbrkb_z(loaded, zeros));
    length += svcntp_b8(loaded, loaded);
  }
}

TRIAL(n) {
  uint8_t *text = ARRAY(uint8_t, n + 1, 1, 255);
  text[n] = 0;
  CALL_FOR_VALUE(string_length(text));
}
