// Counted loops of many shapes, at every count around a few vectors, against the same source compiled plainly.
// CFLAGS: -w
#include <arm_mve.h>

#include "check.h"

typedef int32_t Loop(void *restrict, const void *restrict, int);
static int32_t from[200], got[200], want[200];

static __attribute__((noinline, optnone)) void compare(const char *name, Loop *fast, Loop *plain) {
  for (int count = -1; count < 36; count++) {
    FILL(from), FILL(got);
    memcpy(want, got, sizeof want);
    got[199] = fast(got, from, count), want[199] = plain(want, from, count);
    if (memcmp(got, want, sizeof got)) return SAME(name, got, want);
  }
}

#define BODY(T, ...) (void *restrict out, const void *restrict in, int n) { \
    T *to = out; const T *x = in; int32_t r = 0; __VA_ARGS__; return r; }
#define LOOP(name, T, ...)                                                         \
  static __attribute__((noinline)) int32_t name BODY(T, __VA_ARGS__)               \
  static __attribute__((noinline, optnone)) int32_t name##_plain BODY(T, __VA_ARGS__) \
  __attribute__((constructor)) static void check_##name(void) { compare(#name, name, name##_plain); }
#define EACH for (int i = 0; i < n; i++)
#define SCALAR _Pragma("clang loop vectorize(disable) unroll(disable)")

static __attribute__((noinline)) int opaque(int x) { __asm__("" : "+r"(x)); return x; }

LOOP(sum, uint8_t, EACH r += x[i])
LOOP(sum_of_sums, uint32_t, EACH r += x[i] + 1)
LOOP(distance, uint8_t, EACH r += abs(x[i] - to[i]))
LOOP(long_dot, int16_t, int64_t s = 0; EACH s += (int64_t)x[i] * to[i]; r = s >> 7)
LOOP(count, int16_t, EACH r += x[i] > 100 || x[i] < -9000)
LOOP(greatest, int8_t, r = -200; EACH r = x[i] > r ? x[i] : r)
LOOP(either, uint32_t, EACH if (x[i] & 1) to[i] = x[i] * 3; else to[i + 40] = x[i] >> 2)
LOOP(backwards, uint16_t, EACH to[50 - i] = x[i] + to[50 - i])
LOOP(strided, uint32_t, EACH to[i] = x[5 * i] ^ x[3 * i + 1])
LOOP(strided_halves, uint16_t, EACH to[3 * i] = x[i] + 1)
LOOP(looked_up, uint8_t, EACH to[i] = x[x[i]])
LOOP(interleaved, uint16_t, EACH { to[2 * i] = x[2 * i + 1] + 3; to[2 * i + 1] = x[2 * i] * 5; })
LOOP(fixed_point, int16_t, EACH to[i] = x[i] * x[i + 1] >> 15)
LOOP(numbered, uint32_t, EACH to[i] = x[i] + i)

LOOP(up_to, uint32_t, SCALAR for (int i = 2; i <= 20; i++) r = r * 3u + x[i])
LOOP(by_fours, uint32_t, SCALAR for (int i = 1; i < n; i += 4) r = r * 3u + x[i])
LOOP(down, uint32_t, SCALAR for (int i = n; i > 3; i -= 2) r = r * 3u + x[i])
LOOP(at_least_once, uint32_t, int i = 0; SCALAR do r = r * 3u + x[i]; while ((i += 2) < n))
LOOP(unsigned_count, uint32_t, SCALAR for (unsigned i = n + 1; i; i--) r = r * 3u + *x++)
LOOP(early_exit, uint8_t, SCALAR EACH { if (x[i] > 240) break; r = r * 3u + x[i]; })
LOOP(with_division, uint32_t, SCALAR EACH r += ((uint64_t)x[i] << 9) / (to[i] | 1))

#define WHILE_LANES(lanes) for (int i = 0; i < n; i += lanes)
LOOP(unguarded, int32_t, do { mve_pred16_t p = vctp32q(n); vst1q_p(to, vld1q_z(x, p), p); to += 4, x += 4; } while ((n -= 4) > 0))
LOOP(whole_sum, int32_t, WHILE_LANES(4) { r += (uint32_t)vaddvq(vaddq(vld1q_z(x + i, vctp32q(n - i)), 1)); })
LOOP(whole_store, int32_t, WHILE_LANES(4) { vst1q(to + i, vld1q_z(x + i, vctp32q(n - i))); })
LOOP(swapped, int32_t, WHILE_LANES(4) { mve_pred16_t p = vctp32q(n - i); vst1q_p(to + i, vrev64q(vmvnq(vld1q_z(x + i, p))), p); })
LOOP(wide_lanes, int16_t, WHILE_LANES(8) {
  mve_pred16_t p = vctp16q(n - i);
  int16x8_t v = vld1q_z(x + i, p);
  vst1q_p(to + i, vshrnbq(v, vmullbq_int(v, v), 16), p);
})
LOOP(last_vector, int32_t, int32x4_t v = vdupq_n_s32(0); WHILE_LANES(4) {
  mve_pred16_t p = vctp32q(n - i);
  vst1q_p(to + i, v = vmvnq(vld1q_z(x + i, p)), p);
} vst1q(to + 100, v))
LOOP(last_lane, int32_t, WHILE_LANES(4) { r ^= vgetq_lane(vmvnq(vld1q_z(x + i, vctp32q(n - i))), 3); })
LOOP(mask_bits, int8_t, WHILE_LANES(16) { mve_pred16_t p = vctp8q(n - i); r += p + vcmpgeq(vld1q_z(x + i, p), 0); })
LOOP(rotating, int32_t, int32x4_t a = vld1q(x + 90), b = vld1q(x + 95), c = a; WHILE_LANES(4) {
  mve_pred16_t p = vctp32q(n - i);
  c = a, a = vaddq_m(b, a, vld1q_z(x + i, p), p), b = c;
} vst1q(to, a); vst1q(to + 4, b))
LOOP(with_call, int32_t, WHILE_LANES(4) { mve_pred16_t p = vctp32q(n - i); vst1q_p(to + i, vaddq(vld1q_z(x + i, p), opaque(i)), p); })
LOOP(with_branch, int32_t, WHILE_LANES(4) { mve_pred16_t p = vctp32q(n - i); if (x[i] & 4) vst1q_p(to + i, vld1q_z(x + i, p), p); })
LOOP(short_steps, int32_t, WHILE_LANES(2) { mve_pred16_t p = vctp32q(n - i); vst1q_p(to + 2 * i, vld1q_z(x + i, p), p); })

int main(void) { return mismatches != 0; }
