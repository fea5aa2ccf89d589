// Each atomic operation at each width, against plain arithmetic. Its neighbours in memory must stay as they are.
#include "../check.h"

#define UPDATE(T, builtin, order, result)                                                    \
  do {                                                                                       \
    _Alignas(16) T cells[3], want[3], v;                                                     \
    FILL(cells), fill(&v, sizeof v), memcpy(want, cells, sizeof cells);                      \
    T old = cells[1];                                                                        \
    want[1] = result;                                                                        \
    CHECK(builtin(hide(&cells[1], T), v, order) == old && !memcmp(cells, want, sizeof want)); \
  } while (0)

#define hide(pointer, T) ((T *)opaque(pointer))
static void *volatile slot;
static void *opaque(void *pointer) { return slot = pointer, slot; }

#define ALL(name, U, S)                                                                                     \
  __attribute__((noinline)) static void name(void) {                                                        \
    UPDATE(U, __atomic_exchange_n, __ATOMIC_SEQ_CST, v);                                                    \
    UPDATE(U, __atomic_fetch_add, __ATOMIC_RELAXED, old + v);                                               \
    UPDATE(U, __atomic_fetch_sub, __ATOMIC_ACQUIRE, old - v);                                               \
    UPDATE(U, __atomic_fetch_and, __ATOMIC_RELEASE, old & v);                                               \
    UPDATE(U, __atomic_fetch_nand, __ATOMIC_ACQ_REL, ~(old & v));                                           \
    UPDATE(U, __atomic_fetch_or, __ATOMIC_RELAXED, old | v);                                                \
    UPDATE(U, __atomic_fetch_xor, __ATOMIC_SEQ_CST, old ^ v);                                               \
    UPDATE(U, __atomic_fetch_min, __ATOMIC_RELAXED, old < v ? old : v);                                     \
    UPDATE(U, __atomic_fetch_max, __ATOMIC_RELAXED, old > v ? old : v);                                     \
    UPDATE(S, __atomic_fetch_min, __ATOMIC_RELAXED, old < v ? old : v);                                     \
    UPDATE(S, __atomic_fetch_max, __ATOMIC_RELAXED, old > v ? old : v);                                     \
    _Alignas(16) S cell, first, expected;                                                                   \
    fill(&first, sizeof first);                                                                             \
    __atomic_store_n(hide(&cell, S), first, __ATOMIC_RELEASE);                                              \
    expected = first ^ (S)((U)1 << next() % (8 * sizeof cell));                                             \
    CHECK(!__atomic_compare_exchange_n(hide(&cell, S), &expected, 5, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)); \
    CHECK(expected == first && __atomic_load_n(hide(&cell, S), __ATOMIC_ACQUIRE) == first);                 \
    CHECK(__atomic_compare_exchange_n(hide(&cell, S), &expected, -7, 0, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)); \
    CHECK(__atomic_load_n(hide(&cell, S), __ATOMIC_SEQ_CST) == -7);                                         \
  }

ALL(bytes, uint8_t, int8_t)
ALL(halfwords, uint16_t, int16_t)
ALL(words, uint32_t, int32_t)
ALL(doublewords, uint64_t, int64_t)
ALL(quadwords, unsigned __int128, __int128)

int main(void) {
  REPEAT((bytes(), halfwords(), words(), doublewords(), quadwords()));
}
