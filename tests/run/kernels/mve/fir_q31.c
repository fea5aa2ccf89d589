// vrmlaldavha in an inner tail-predicated loop, two outputs at a time, and rounding long shifts.
#include <arm_mve.h>

#include "../kernel.h"

KERNEL void fir_q31(int32_t *out, const int32_t *in, const int32_t *taps, int tap_count, int pairs) {
  for (; pairs > 0; pairs--, in += 2, out += 2) {
    int64_t first = 0, second = 0;
    for (int k = 0; k < tap_count; k += 4) {
      mve_pred16_t active = vctp32q(tap_count - k);
      int32x4_t tap = vld1q_z(taps + k, active);
      first = vrmlaldavhaq_p(first, vld1q_z(in + k, active), tap, active);
      second = vrmlaldavhaq_p(second, vld1q_z(in + k + 1, active), tap, active);
    }
    out[0] = srshrl(first, 23);
    out[1] = srshrl(second, 23);
  }
}

TRIAL(n) {
  int pairs = (n + 7) / 8, tap_count = 9 + n % 14;
  int32_t *out = OUTPUT(int32_t, 2 * pairs), *in = ARRAY(int32_t, 2 * pairs + tap_count - 1, INT32_MIN, INT32_MAX);
  int32_t *taps = ARRAY(int32_t, tap_count, -(1 << 26), 1 << 26);
  CALL(fir_q31(out, in, taps, tap_count, pairs));
}
