// Vectors that are promoted, split or widened, each lane against the same expression on scalars.
#include "../check.h"

#define VECTOR(T, N) T __attribute__((ext_vector_type(N)))
#define EACH(N) _Pragma("clang loop vectorize(disable) unroll(disable)") for (int i = 0; i < N; i++)

// `vector` sees whole operands `a` and `b`, and `scalar` their lanes `x` and `y`.
#define LANEWISE(name, T, R, N, vector, scalar)                                                          \
  __attribute__((noinline)) void name##_whole(VECTOR(R, N) *out, VECTOR(T, N) *p, VECTOR(T, N) *q) {     \
    typedef VECTOR(R, N) Result;                                                                         \
    VECTOR(T, N) a = *p, b = *q;                                                                         \
    *out = vector;                                                                                       \
  }                                                                                                      \
  static void name(void) {                                                                               \
    VECTOR(T, N) a, b;                                                                                   \
    VECTOR(R, N) out;                                                                                    \
    EACH(N) a[i] = (int32_t)next() >> next() % 32, b[i] = (int32_t)next() >> next() % 32;                \
    name##_whole(&out, &a, &b);                                                                          \
    EACH(N) {                                                                                            \
      T x = a[i], y = b[i];                                                                              \
      CHECK(out[i] == (R)(scalar));                                                                      \
    }                                                                                                    \
  }

#define AS(value) __builtin_convertvector(value, Result)
#define ALL(X, T, N)                                                                                       \
  X(product_##T##N, T, uint64_t, N, AS(a) * AS(b), (uint64_t)x * (uint64_t)y)                              \
  X(choice_##T##N, T, int16_t, N, (AS(a < b) != 0) & AS(a), x < y ? x : 0)                                 \
  X(shift_##T##N, T, uint8_t, N, AS(a >> (b & 7)), x >> (y & 7))                                           \
  X(least_##T##N, T, float, N, AS(__builtin_elementwise_min(a, b)), x < y ? x : y)                         \
  X(across_##T##N, T, T, N, b ^ __builtin_reduce_max(a), y ^ ({ T m = x; EACH(N) m = a[i] > m ? a[i] : m; m; }))

#define LENGTHS(X, T) ALL(X, T, 2) ALL(X, T, 3) ALL(X, T, 7) ALL(X, T, 16)
#define CASES(X) LENGTHS(X, int8_t) ALL(X, uint16_t, 4) ALL(X, int32_t, 7) ALL(X, uint64_t, 3)
#define CALL(name, ...) REPEAT(name());

CASES(LANEWISE)

int main(void) {
  CASES(CALL)
}
