// match, brkb and svptest: the position of the first byte that belongs to a set of sixteen.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL size_t find_delimiter(const uint8_t *text, const uint8_t set[16], size_t n) {
  svuint8_t delimiters = svld1rq(svptrue_b8(), set);
  svbool_t active;
  for (size_t i = 0; svptest_first(svptrue_b8(), active = svwhilelt_b8(i, n)); i += svcntb()) {
    svbool_t hits = svmatch(active, svld1(active, text + i), delimiters);
    if (svptest_any(active, hits)) return i + svcntp_b8(active, svbrkb_z(active, hits));
  }
  return n;
}

TRIAL(n) {
  uint8_t *text = ARRAY(uint8_t, n, 'A', 'z'), *set = ARRAY(uint8_t, 16, 0, '@');
  if (n % 2) text[n - 1 - n / 8] = set[n % 16];
  CALL_FOR_VALUE(find_delimiter(text, set, n));
}
