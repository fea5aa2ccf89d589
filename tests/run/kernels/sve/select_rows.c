// compact: keeps the keys below a limit, and their row numbers.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL int select_rows(int32_t *kept, int32_t *rows, const int32_t *keys, int32_t limit, int n) {
  int count = 0;
  for (int i = 0; i < n; i += svcntw()) {
    svbool_t active = svwhilelt_b32(i, n);
    svint32_t key = svld1(active, keys + i);
    svbool_t chosen = svcmplt(active, key, limit);
    int found = svcntp_b32(active, chosen);
    svbool_t packed = svwhilelt_b32(0, found);
    svst1(packed, kept + count, svcompact(chosen, key));
    svst1(packed, rows + count, svcompact(chosen, svindex_s32(i, 1)));
    count += found;
  }
  return count;
}

TRIAL(n) {
  int32_t *kept = OUTPUT(int32_t, n), *rows = OUTPUT(int32_t, n), *keys = ARRAY(int32_t, n, -99, 99);
  int32_t limit = pick(1, 40);
  CALL_FOR_VALUE(select_rows(kept, rows, keys, limit, n));
}
