// Each shape that selection matches, and its near misses, on the values at which they could go wrong.
// COMPARE: clang
#include "../check.h"

typedef uint64_t u64;
typedef int64_t i64;
typedef uint32_t u32;
typedef int32_t i32;

static double real(u64 bits) { return (bits & 7) == 3 ? __builtin_nan("") : (i32)bits / 4096.0; }
#define OVERFLOWS(operation, T) ({ T r; __builtin_##operation##_overflow((T)a, (T)b, &r) ? c : r; })

static uint8_t bytes[16];
static uint8_t *volatile place = bytes + 3;
// Writes four bytes of `a` and reads four back, each at these shifts.
#define BYTEWISE(w, x, y, z) ({ uint8_t *p = place; p[0] = a >> w, p[1] = a >> x, p[2] = a >> y, p[3] = a >> z; \
                                p = place; (u64)p[0] << z | (u64)p[1] << y | (u64)p[2] << x | (u64)p[3] << w; })

#define SHAPES(X)                                                                                           \
  X(a + 0x123456) X(a - 0x123000) X(a ^ 0xaaaaaaaaaaaaaaab) X(a & 0x0ff000000000ff00) X((u32)a & 0x200400)  \
  X(a + ((i64)(i32)b << 3)) X(a - (uint16_t)b) X(a + ((u64)(u32)(int8_t)b << 2)) X(a & ~(b >> 9))           \
  X(~(a ^ b << 3)) X(-(a << 5)) X(a * 9) X(a * -7) X(a * 15) X(a * 40) X(c - a * b) X(c + (i64)(i32)a * (i32)b) \
  X((u64)(u32)a * (i32)b) X((u64)(u32)a * 0xf0000001) X((i32)a / 7) X(a % 10) X((unsigned __int128)a * b >> 64) \
  X(a << (b & 63)) X((u32)a >> (-b & 31)) X(a >> (63 - (b & 63))) X(__builtin_rotateleft32(a, b))           \
  X(a << 13 | b >> 51) X(a >> 20 & 0x3ff) X((int8_t)(a >> 30)) X((i64)(int16_t)a << 7) X((u32)((int8_t)a >> 2)) \
  X((u32)(int8_t)a >> 4) X((u32)(a >> 28) & 0xff) X((a & ~0xff0ul) | (b << 4 & 0xff0))                      \
  X((a & ~0xfff0ul) | (b << 4 & 0xff0)) X((a & ~0xfful) | (b >> 40 & 0xff)) X(a << 32 | (u32)b)             \
  X((a & ~0xff00ul) | (b & 0xff00)) X(a + (i64)((int16_t)b << 2)) X((uint8_t)(a - 97) < 26) X((uint8_t)(a + 6) < 26) \
  X(BYTEWISE(0, 8, 16, 24)) X(BYTEWISE(32, 24, 16, 8)) X(BYTEWISE(8, 0, 24, 16)) X(BYTEWISE(0, 8, 16, 32))  \
  X(a < 4097) X((i32)a > -4097) X((i32)a >= INT32_MAX) X(a == -b) X((i64)(a & b) > 0) X((i64)(a + b) > 0 ? a + b : c) \
  X((i64)a > 100 && b < 7 ? c : 1) X(a == b || (i32)c < -3 || b > 40) X(a + (b < c)) X(-(u64)(a <= b))      \
  X(a < b ? c + 1 : b) X(a < b ? ~c : 0) X(a < b ? 6 : -6) X((i64)a < 0 ? 0 : a) X(a < b ? 0 : a - b)       \
  X(OVERFLOWS(add, i32)) X(OVERFLOWS(sub, u64)) X(OVERFLOWS(mul, i32)) X(OVERFLOWS(mul, u32))               \
  X(OVERFLOWS(mul, i64)) X(OVERFLOWS(mul, u64)) X(__builtin_elementwise_add_sat((i32)a, (i32)b))            \
  X(((__int128)a << 64 | b) <= ((__int128)c << 64 | a)) X(__builtin_popcount(a)) X(__builtin_ctzll(a | 1ul << 50)) \
  X(__builtin_islessgreater(real(a), real(b))) X(real(a) < real(b) && !(real(c) >= 0) ? a : b)              \
  X((i64)((i32)a / 3.0 * 256)) X((i32)__builtin_floor((int16_t)a / 7.0))                                    \
  X((i64)__builtin_fma(-(double)(i32)a, (int8_t)b, -(double)(i32)c)) X((i64)__builtin_copysign((u32)a, real(b | 4)))

#define PASTE(a, b) a##b
#define NAME(number) PASTE(shape, number)
#define DEFINE(expression) DEFINE_AS(NAME(__COUNTER__), expression)
#define DEFINE_AS(name, expression)                        \
  static u64 name(u64 a, u64 b, u64 c) { return expression; } \
  __attribute__((constructor)) static void PASTE(add_, name)(void) { shapes[count++] = name; }

static u64 (*volatile shapes[128])(u64, u64, u64);
static volatile int count;
SHAPES(DEFINE)

int main(void) {
  static const u64 edges[] = {0, 1, 3, 7, 101, 128, 4096, 4097, 0x7fffffff, 0x80000000, 0xffffffff, 0x123456789abcdef0,
                              INT64_MAX, INT64_MIN, -4097, -4, -1};
  enum { EDGES = sizeof edges / sizeof *edges };
  for (int shape = 0; shape < count; shape++) {
    u64 digest = 0;
    for (int i = 0; i < EDGES * EDGES * EDGES; i++)
      digest = (digest ^ digest >> 29) * 0x9e3779b97f4a7c15 +
               shapes[shape](edges[i % EDGES], edges[i / EDGES % EDGES], edges[i / EDGES / EDGES]);
    printf("%d %016llx\n", shape, (unsigned long long)digest);
  }
}
