// Vectors and predicates live across a call that preserves none of them.
#include <arm_sve.h>

#include "../kernel.h"

KERNEL int64_t live_across_call(int64_t *balances, const int32_t *changes, int n) {
  svint64_t total = svdup_s64(0);
  for (int i = 0; i < n; i += svcntd()) {
    svbool_t active = svwhilelt_b64(i, n);
    svint64_t change = svld1sw_s64(active, changes + i);
    svbool_t debit = svcmplt(active, change, 0);
    svint64_t balance = svld1(debit, balances + i);
    int64_t fee = opaque(n);
    svst1(debit, balances + i, svsub_x(debit, svadd_x(debit, balance, change), fee));
    total = svadd_m(active, total, change);
  }
  return svaddv(svptrue_b64(), total);
}

TRIAL(n) {
  int count = MIN(n, 200);
  int64_t *balances = ARRAY(int64_t, count, 0, INT64_MAX);
  int32_t *changes = ARRAY(int32_t, count, INT32_MIN, INT32_MAX);
  CALL_FOR_VALUE(live_across_call(balances, changes, count));
}
