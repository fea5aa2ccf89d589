// Vectorised loops whose lanes are narrower or wider than a register's, at every length that leaves a tail.
// COMPARE: clang
// CFLAGS: -mllvm -prefer-predicate-over-epilogue=predicate-dont-vectorize
#include "../check.h"

#define LENGTH 300
#define LOOP(width) _Pragma("clang loop vectorize(enable)") WIDTH(clang loop vectorize_width(width, scalable)) for (int i = 0; i < n; i++)
#define WIDTH(text) _Pragma(#text)
#define KERNEL(name) __attribute__((noinline)) static void name(int n)

static uint8_t u8[3][4 * LENGTH];
static int16_t s16[3][4 * LENGTH];
static int32_t s32[3][4 * LENGTH];
static int64_t s64[3][4 * LENGTH];
static float f32[3][4 * LENGTH];

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

KERNEL(widen_under_mask) { LOOP(16) if (u8[1][i] & 1) s64[0][i] = s64[1][i] ^ s16[1][i]; }
KERNEL(widen_both_ways) { LOOP(16) s32[0][i] = (int8_t)u8[1][i] * u8[1][i] + (uint16_t)s16[1][i]; }
KERNEL(narrow_with_clamp) { LOOP(8) s16[0][i] = clamp(((s32[1][i] >> 6) + 128) >> 8, -32768, 32767); }
KERNEL(narrow_twice) { LOOP(16) u8[0][i] = clamp(s32[1][i] >> 22, 0, 255); }
KERNEL(narrow_high_half) { LOOP(16) u8[0][i] = (u8[1][i] * u8[2][i] + 128) >> 8; }
KERNEL(narrow_after_gain) { LOOP(16) u8[0][i] = clamp(u8[1][i] * u8[2][i] >> 6, 0, 255); }
KERNEL(blend) { LOOP(16) u8[0][i] = clamp((3 * u8[1][i] - 2 * u8[2][i] + (int8_t)u8[0][i]) >> 1, 0, 255); }
KERNEL(unpacked_floats) { LOOP(2) s64[0][i] = f32[1][i] < 3 ? f32[1][i] * f32[2][i] : -f32[2][i]; }
KERNEL(round_to_bytes) { LOOP(16) u8[0][i] = clamp((int)__builtin_roundf(f32[1][i]), 0, 255); }
KERNEL(divide_bytes) { LOOP(16) u8[0][i] = u8[1][i] / (u8[2][i] | 1); }
KERNEL(look_up) { LOOP(16) s32[0][i] = s32[1][u8[1][i]]; }
KERNEL(look_up_bytes) { LOOP(16) u8[0][i] = u8[1][(s16[1][i] & 255) * 3]; }
KERNEL(scatter) { LOOP(8) s16[0][3 * i + 1] = s16[1][i]; }
KERNEL(strided) { LOOP(16) u8[0][i] = u8[1][3 * i] + 2 * u8[1][3 * i + 1] - u8[1][3 * i + 2]; }
KERNEL(pairs) { LOOP(4) s32[0][2 * i] = s32[1][2 * i + 1], s32[0][2 * i + 1] = s32[1][2 * i] / 7; }
KERNEL(backwards) { LOOP(4) if (s32[1][n - i] > 0) s32[0][n - i] = s16[1][i]; }
KERNEL(differences) {
  int16_t last = 5;
  LOOP(8) s16[0][i] = s16[1][i] - last, last = s16[1][i];
}
KERNEL(sums) {
  uint32_t distance = 0, product = 0, count = 0;
  int least = 999;
  LOOP(16) {
    distance += abs(u8[1][i] - u8[2][i]);
    product += (int8_t)u8[1][i] * (int8_t)u8[2][i];
    count += u8[1][i] > 9 && u8[2][i] < 200;
    least = u8[1][i] < least ? u8[1][i] : least;
  }
  s32[0][0] = distance, s32[0][1] = product, s32[0][2] = count, s32[0][3] = least;
}

int main(void) {
  void (*kernels[])(int) = {widen_under_mask, widen_both_ways, narrow_with_clamp, narrow_twice, narrow_high_half,
                            narrow_after_gain, blend, unpacked_floats, round_to_bytes, divide_bytes, look_up,
                            look_up_bytes, scatter, strided, pairs, backwards, differences, sums};
  FILL(u8), FILL(s16), FILL(s32), FILL(s64);
  for (int i = 0; i < 8 * LENGTH; i++) f32[1 + i % 2][i / 2] = (int)(next() % 2000) / 4.0f - 100;
  for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++)
    for (int n = 0; n < LENGTH; n += 1 + n / 2) {
      kernels[k](n);
      printf("kernel %zu, length %d\n", k, n);
      SAME("u8", u8[0], u8[0]), SAME("s16", s16[0], s16[0]), SAME("s32", s32[0], s32[0]), SAME("s64", s64[0], s64[0]);
    }
}
