#include "../check.h"

#define COPIES(name, bytes)                               \
  do {                                                    \
    void name(void *, const void *);                      \
    _Alignas(16) uint8_t from[32], got[32], want[32];     \
    FILL(from), FILL(got);                                \
    memcpy(want, got, sizeof want);                       \
    memcpy(want + 2, from, bytes);                        \
    name(got + 2, from);                                  \
    SAME(#name, got, want);                               \
  } while (0)

int main(void) {
  COPIES(copy_i24, 3);
  COPIES(copy_i104, 13);
  COPIES(copy_v7i8, 7);
  COPIES(copy_v3f16, 6);
  COPIES(copy_v11i16, 22);
  COPIES(copy_v3i24, 9);
  COPIES(copy_v16i1, 2);
  COPIES(copy_masked_v5i16, 10);
  return mismatches != 0;
}
