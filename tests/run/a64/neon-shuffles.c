// Shuffles take different instructions by their masks: each mask here is checked lane by lane.
#include "../check.h"

#define SHUFFLE(name, T, N, ...)                                                                     \
  typedef T name##_t __attribute__((ext_vector_type(N)));                                            \
  __attribute__((noinline)) name##_t name##_of(name##_t a, name##_t b) {                             \
    return __builtin_shufflevector(a, b, __VA_ARGS__);                                               \
  }                                                                                                  \
  __attribute__((constructor)) static void name(void) {                                              \
    static const int mask[] = {__VA_ARGS__};                                                         \
    name##_t both[2];                                                                                \
    FILL(both);                                                                                      \
    name##_t got = name##_of(both[0], both[1]);                                                      \
    for (int i = 0; i < N; i++) CHECK(mask[i] < 0 || got[i] == ((volatile T *)both)[mask[i]]);       \
  }

#define FOUR(a, b, c, d) \
  SHUFFLE(words_##a##b##c##d, uint32_t, 4, a, b, c, d) SHUFFLE(halves_##a##b##c##d, uint16_t, 4, a, b, c, d)
#define LAST(a, b, c) FOUR(a, b, c, 0) FOUR(a, b, c, 3) FOUR(a, b, c, 6)
#define THIRD(a, b) LAST(a, b, 1) LAST(a, b, 2) LAST(a, b, 5)
#define SECOND(a) THIRD(a, 1) THIRD(a, 2) THIRD(a, 4)
SECOND(0) THIRD(5, 2)

SHUFFLE(repeat, uint8_t, 8, 11, 11, -1, 11, 11, 11, 11, 11)
SHUFFLE(repeat_pair, uint16_t, 8, 2, 3, 2, 3, -1, 3, 2, -1)
SHUFFLE(reverse, uint16_t, 8, 7, 6, 5, 4, 3, 2, 1, 0)
SHUFFLE(reverse_pairs, uint8_t, 8, 9, 8, 11, 10, 13, 12, 15, 14)
SHUFFLE(rotate, uint16_t, 8, 13, 14, 15, 0, 1, 2, 3, 4)
SHUFFLE(zip_high, uint16_t, 8, 4, 12, 5, 13, 6, 14, 7, 15)
SHUFFLE(unzip_odd, uint8_t, 8, 1, 3, 5, 7, 9, 11, 13, 15)
SHUFFLE(transpose, uint16_t, 8, 9, 1, 11, 3, 13, 5, 15, 7)
SHUFFLE(one_lane, uint16_t, 8, 0, 1, 2, 14, 4, 5, 6, 7)
SHUFFLE(blend, uint16_t, 8, 0, 9, 10, 3, 4, 13, 6, 15)
SHUFFLE(one_table, uint16_t, 8, 3, 0, 7, 7, 2, 5, 1, 4)
SHUFFLE(two_tables, uint16_t, 8, 3, 8, 15, 7, 2, 13, 1, 4)
SHUFFLE(short_tables, uint8_t, 8, 3, 8, 15, 7, 2, 13, 1, 4)
SHUFFLE(doublewords, uint64_t, 2, 3, 0)
SHUFFLE(four_registers, uint32_t, 8, 15, 0, 9, 6, 2, 13, 1, 4)

int main(void) {}
