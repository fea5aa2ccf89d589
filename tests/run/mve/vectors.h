// Operations on the compiler's generic vectors, each checked lane by lane against the same operation on scalars.
#include <math.h>

#include "check.h"

#define VECTOR(T, N) typedef T T##x##N __attribute__((vector_size(N * sizeof(T)), aligned(sizeof(T))));
#define SCALAR __attribute__((noinline, optnone))
#define KEPT __attribute__((noinline))
typedef int8_t s8;
typedef uint8_t u8;
typedef int16_t s16;
typedef uint16_t u16;
typedef int32_t s32;
typedef uint32_t u32;
typedef int64_t s64;
typedef uint64_t u64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;
#define SIZES(T) VECTOR(T, 2) VECTOR(T, 4) VECTOR(T, 8) VECTOR(T, 16)
SIZES(s8) SIZES(u8) SIZES(s16) SIZES(u16) SIZES(s32) SIZES(u32) SIZES(s64) SIZES(u64) SIZES(f16) SIZES(f32) SIZES(f64)

static _Alignas(8) uint8_t left[128], right[128], got[136], want[136];

// Floats are small multiples of a quarter, and now and then a NaN or an infinity if `has_specials`.
static SCALAR void draw(uint8_t *to, int float_bytes, int has_specials) {
  fill(to, sizeof left);
  for (int i = 0; float_bytes && i < 16; i++) {
    float number = has_specials && next() % 4 == 0 ? (next() & 1 ? NAN : INFINITY) : (int)(next() % 200 - 100) * 0.25f;
    if (float_bytes == 2) ((f16 *)to)[i] = number;
    if (float_bytes == 4) ((f32 *)to)[i] = number;
    if (float_bytes == 8) ((f64 *)to)[i] = number;
  }
}

typedef void Operation(void *, const void *, const void *);

static SCALAR void compare(const char *name, Operation *vector, Operation *scalar, int float_bytes, int has_specials) {
  for (int round = 0; round < 6; round++) {
    draw(left, float_bytes, has_specials), draw(right, float_bytes, has_specials);
    if (round % 2) memcpy(right, left, 8);
    memset(got, 7, sizeof got), memset(want, 7, sizeof want);
    vector(got, left, right), scalar(want, left, right);
    if (memcmp(got, want, sizeof got)) return SAME(name, got, want);
  }
}

// `whole` gives an R from the vectors a and b, and `lane` gives lane i of it from the arrays a and b.
#define CASE(name, R, T, N, specials, whole, lane)                                                      \
  static KEPT void name##_##R##_##T##x##N(void *to, const void *x, const void *y) {                     \
    T##x##N a = *(const T##x##N *)x, b = *(const T##x##N *)y;                                           \
    *(R##x##N *)to = (R##x##N)(whole);                                                                  \
  }                                                                                                     \
  static SCALAR void name##_##R##_##T##x##N##_lanes(void *to, const void *x, const void *y) {           \
    const T *a = x, *b = y;                                                                             \
    for (int i = 0; i < N; i++) ((R *)to)[i] = lane;                                                    \
  }                                                                                                     \
  __attribute__((constructor)) static void check_##name##_##R##_##T##x##N(void) {                       \
    compare(#name " " #R " " #T "x" #N, name##_##R##_##T##x##N, name##_##R##_##T##x##N##_lanes,         \
            (T)0.5 ? sizeof(T) : 0, specials);                                                          \
  }

#define BINARY(name, T, N, op) CASE(name, T, T, N, 0, a op b, a[i] op b[i])
#define TEST(name, M, T, N, op) CASE(name, M, T, N, 1, a op b, -(a[i] op b[i]))
#define CONVERT(R, T, N) CASE(convert, R, T, N, 0, __builtin_convertvector(a, R##x##N), a[i])
#define SHUFFLE(name, T, N, ...) \
  CASE(name, T, T, N, 0, __builtin_shufflevector(a, b, __VA_ARGS__), ({ int pick = (int[]){__VA_ARGS__}[i]; pick < N ? a[pick] : b[pick - N]; }))
#define REDUCE(op, T, N, step) \
  CASE(reduce_##op, T, T, N, 0, b + __builtin_reduce_##op(a), ({ T r = a[0]; for (int j = 1; j < N; j++) r = step; b[i] + r; }))
// In lanes of W, narrowed again.
#define WIDENED(name, T, W, N, expression)                                                                \
  CASE(name, T, T, N, 0,                                                                                  \
       ({ W##x##N p = __builtin_convertvector(a, W##x##N), q = __builtin_convertvector(b, W##x##N);       \
          __builtin_convertvector(expression, T##x##N); }),                                               \
       ({ W p = a[i], q = b[i]; expression; }))

#define INTEGERS(T, M, N)                                                                          \
  BINARY(add, T, N, +) BINARY(mul, T, N, *) BINARY(xor, T, N, ^)                                   \
  TEST(lt, M, T, N, <) TEST(ge, M, T, N, >=) TEST(ne, M, T, N, !=)                                 \
  CASE(shl, T, T, N, 0, a << (b & 7), (u64)a[i] << (b[i] & 7))                                     \
  CASE(shr, T, T, N, 0, a >> (b & 7), a[i] >> (b[i] & 7))                                          \
  CASE(shr_scalar, T, T, N, 0, a >> (T)(b[1] & 7), a[i] >> (b[1] & 7))                             \
  CASE(scaled, T, T, N, 0, a * b[0] + b, a[i] * b[0] + b[i])                                       \
  CASE(div, T, T, N, 0, a / 7, a[i] / 7)                                                           \
  CASE(insert, T, T, N, 0, a << 3 | (b & 7), (u64)a[i] << 3 | (b[i] & 7))                          \
  CASE(logic, M, T, N, 0, (a > b) & (a != 5) | (b < 9), -(a[i] > b[i] && a[i] != 5 || b[i] < 9))   \
  CASE(either, M, T, N, 0, (a > b) ^ (b <= 40), -((a[i] > b[i]) ^ (b[i] <= 40)))                   \
  CASE(max, T, T, N, 0, __builtin_elementwise_max(a, b), a[i] > b[i] ? a[i] : b[i])                \
  CASE(lane, T, T, N, 0, (a[b[0] & (N - 1)] = b[1], a), i == (b[0] & (N - 1)) ? b[1] : a[i])       \
  REDUCE(add, T, N, r + a[j]) REDUCE(min, T, N, a[j] < r ? a[j] : r) REDUCE(or, T, N, r | a[j])

#define FLOATS(T, M, N)                                                                            \
  BINARY(add, T, N, +) BINARY(mul, T, N, *)                                                        \
  TEST(lt, M, T, N, <) TEST(le, M, T, N, <=) TEST(ne, M, T, N, !=)                                 \
  CASE(not_lt, M, T, N, 1, ~(a < b), -!(a[i] < b[i]))                                              \
  CASE(negative, M, T, N, 1, a < 0, -(a[i] < 0))                                                   \
  CASE(apart, M, T, N, 1, (a < b) | (a > b), -(a[i] < b[i] || a[i] > b[i]))                        \
  CASE(ordered, M, T, N, 1, (a == a) & (b == b), -(a[i] == a[i] && b[i] == b[i]))                  \
  CASE(scaled, T, T, N, 0, -a * b[1], -a[i] * b[1])                                                \
  CASE(quarter, T, T, N, 0, a / 4, a[i] / 4)                                                       \
  CASE(lane, T, T, N, 0, (a[1] = b[0] + b[N - 1], a), i == 1 ? (T)(b[0] + b[N - 1]) : a[i])        \
  CONVERT(M, T, N)

int main(void) { return mismatches != 0; }
