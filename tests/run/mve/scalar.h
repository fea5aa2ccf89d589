// Prints a digest of many small functions, each on every pair of awkward operands.
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint32_t u32;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;
#define APART static __attribute__((noinline))
#define CLAMP(x, least, most) ((x) < (least) ? (least) : (x) > (most) ? (most) : (x))

typedef struct { float x, y, z; } Floats;
typedef struct { double x, y; } Doubles;
typedef struct { u32 words[19]; } Large;
typedef struct __attribute__((packed)) { char tag; float single; double twice; u64 wide; } Packed;

__attribute__((noinline)) double back_filled(float a, double b, float c, Floats d, Doubles e, Doubles f, double g, float h) {
  return a + 2 * b + 3 * c + 5 * d.x + 7 * d.z + 11 * e.y + 13 * f.x + 17 * g + 19 * h;
}
__attribute__((noinline)) u64 aligned_pairs(u32 a, u64 b, u32 c, u64 d) { return a + 3 * b + 5 * c + 7 * d; }
__attribute__((noinline)) u32 split_object(u32 a, Large b, u32 c) { return a + b.words[0] + 3 * b.words[3] + b.words[18] + c; }
__attribute__((noinline)) void touch(void *memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

APART u64 variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  u64 sum = va_arg(list, u32);
  while (count--) sum = sum * 3 + va_arg(list, u64) + (i32)va_arg(list, double);
  va_end(list);
  return sum;
}

APART u32 far_slots(u32 a, u32 b) {
  volatile u32 low[1500], high[1500];
  volatile float singles[400];
  low[1499] = a, high[1499] = b, high[a % 1499] = a, singles[399] = a & 0xffff;
  touch((void *)low), touch((void *)high), touch((void *)singles);
  return low[1499] - high[1499] + high[a % 1499] + (u32)singles[399];
}

APART u32 moving_stack(u32 a, u32 b, u32 c, u32 d, u32 on_stack) {
  _Alignas(64) u32 aligned[3] = {a, b, c};
  u32 dynamic[a % 37 + 1];
  touch(aligned), touch(dynamic);
  dynamic[0] = d;
  u32 sum = aligned_pairs(a, b, c, d);
  touch(dynamic);
  return sum + (uintptr_t)aligned % 64 + aligned[1] + dynamic[0] + on_stack;
}

APART u64 packed(u64 a, u64 b) {
  Packed value = {1, (i32)a, (i32)b, a};
  touch(&value);
  value.twice += value.single;
  touch(&value);
  return value.wide + (i64)value.twice;
}

APART u32 table(u32 a, u32 b) {
  for (;;) switch (a++ % 8) {
      case 0: b += 3; continue;
      case 1: b *= 0x12345679; continue;
      case 2: return b >> 3;
      case 3: b ^= a; continue;
      case 5: return ~b;
      case 6: b -= a << 4; continue;
      default: return a + b;
    }
}

APART u32 atomics(u32 a, u32 b) {
  static _Atomic u32 word;
  static _Atomic int8_t byte;
  static int16_t half;
  u32 expected = a;
  atomic_store(&word, b);
  u32 sum = atomic_compare_exchange_strong(&word, &expected, 7) + expected;
  sum += atomic_fetch_sub(&word, a) + atomic_exchange(&byte, a) + atomic_fetch_xor(&byte, b);
  sum += __atomic_fetch_min(&half, (int16_t)a, __ATOMIC_ACQUIRE) + __atomic_fetch_nand(&half, b, __ATOMIC_RELEASE);
  return sum + atomic_load(&byte) + atomic_load(&word);
}

APART u32 assembly(u32 a, u64 b) {
  __asm__("cmp %0, %1\n\tite lo\n\taddlo %0, #1\n\tsubhs %0, %0, %2" : "+l"(a) : "r"((u32)b), "I"(9) : "cc");
  __asm__("adds %Q0, %1\n\tadc %R0, %R0, #0" : "+r"(b) : "r"(a) : "cc");
  return b ^ b >> 32;
}

#define CASES(X) \
  X(fields, (a & ~0xff0u | b << 4 & 0xff0) + (a >> 5 & 0x3ff) + ((i32)(b << 7) >> 20) + (a & 0xfff000ff)) \
  X(extensions, a + (uint8_t)(b >> 8) + (int16_t)b + (int8_t)(a >> 16) + __builtin_bswap16(b)) \
  X(shifts, (a << (b & 31)) ^ (a >> 7 | a << 25) ^ __builtin_rotateleft32(a, b) ^ ((i32)a >> (b & 31))) \
  X(products, a * 9 + b * 7 - a * b + (int16_t)a * ((i32)b >> 16) + (u32)((i64)(i32)a * (i32)b + (1u << 31) >> 32)) \
  X(quotients, a / (b | 1) + (i32)a % ((i32)b >> 3 | 2) + a / 10 + (i32)b / 7) \
  X(clamps, CLAMP((i32)a, -128, 127) + CLAMP((i32)b >> 4, 0, 255) + ((i32)a < 0 ? -a : a) + ((i32)b < 0 ? 0 : b)) \
  X(choices, (a < b ? a + 1 : b) + (a == b ? 0 : ~a) + ((i32)a > 300 ? 5 : 70000) - (a > b) + (a != 0 && b != 0)) \
  X(ranges, (a < 5 || b < 9 ? a : b) + ((i32)a >= 0 && (i32)b > 256 ? 3 : a) + (a & 7 ? b : 1) + -(a <= 0xffffff00)) \
  X(saturation, __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat((i32)a, (i32)b)) \
  X(overflows, __builtin_mul_overflow(a, b, &(u32){0}) + 2 * __builtin_add_overflow((i32)a, (i32)b, &(i32){0})) \
  X(wide_sums, x + y - (x ^ 5) + (y - 1) - (0x100000000 - x) + -y * 3 + (u64)a * b + a + b) \
  X(wide_shifts, x << (b & 63) ^ y >> (a & 63) ^ (i64)x >> (b & 63) ^ (x << 5) + (y >> 9) + ((i64)y >> 33)) \
  X(wide_tests, (x < y) + 2 * ((i64)x >= (i64)y) + 4 * (x == y) + ((i64)x > 5 ? x : y)) \
  X(wide_quotients, x / (y | 1) + (i64)x % ((i64)y >> 9 | 2) + x / 1000) \
  X(float_tests, (f < g) + 2 * (f >= g) + 4 * __builtin_islessgreater(f, g) + 8 * !(d <= e) + 16 * (d != d) + (d == e ? a : b)) \
  X(float_sums, (i64)((float)(i32)a * 0.3f + (float)b / 7 - __builtin_copysignf(1.5f, f)) + (i64)((double)(x >> 9) * 0.125)) \
  X(registers, (i64)back_filled(a & 255, 1.5, b & 15, (Floats){1, 2, 3}, (Doubles){4, 5}, (Doubles){6, 7}, a >> 9, b >> 12)) \
  X(stack, aligned_pairs(a, x, b, y) + split_object(a, (Large){{b, 1, 2, a, [18] = 9}}, b) + variadic(2, a, x, 1.5, y, -9.0)) \
  X(frames, far_slots(a, b) + moving_stack(a, b, 3, 4, a) + packed(x, y)) \
  X(control, table(a, b) + atomics(a, b) + assembly(a, y))

#define DEFINE(name, expression) \
  __attribute__((noinline)) u64 name(u32 a, u32 b, u64 x, u64 y, float f, float g, double d, double e) { return expression; }
CASES(DEFINE)

int main(void) {
  static const u64 operands[] = {0, 1, 31, 32, 257, 0x7fffffff, 0x80000000, 0xffffffff, 0x100000000, 0x123456789abcdef0,
                                 0x7ff80000ffc00000, 0x8000000000000000, -129, -1};
#define ENTRY(name, expression) {#name, name},
  static const struct {
    const char *name;
    u64 (*function)(u32, u32, u64, u64, float, float, double, double);
  } cases[] = {CASES(ENTRY)};
  enum { COUNT = sizeof operands / sizeof *operands };
  for (unsigned nth = 0; nth < sizeof cases / sizeof *cases; nth++) {
    u64 digest = 0;
    for (int pair = 0; pair < COUNT * COUNT; pair++) {
      u64 x = operands[pair / COUNT], y = operands[pair % COUNT];
      float f, g;
      double d, e;
      memcpy(&f, &x, 4), memcpy(&g, &y, 4), memcpy(&d, &x, 8), memcpy(&e, &y, 8);
      digest = digest * 0x100000001b3 + cases[nth].function(x, y, x, y, f, g, d, e);
    }
    printf("%s %08lx%08lx\n", cases[nth].name, (unsigned long)(digest >> 32), (unsigned long)digest);
  }
}
