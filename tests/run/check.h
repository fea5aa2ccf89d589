// What the drivers share: repeatable inputs, and comparison with an answer worked out in scalar C.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BYTES 256  // the longest SVE vector
#define CALLS 16
#define FILL(array) fill(array, sizeof array)
#define SAME(what, got, want) same(what, got, want, sizeof got)

// Runs `call` for each i below CALLS.
#define REPEAT(call) for (int i = 0; i < CALLS; i++) call

// Ends the program unless the condition holds.
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static int mismatches;  // main returns whether there were any

static inline uint32_t next(void) {
  static uint32_t state = 0x2545f491;
  state ^= state << 13;
  state ^= state >> 17;
  return state ^= state << 5;
}

static inline void fill(void *to, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((uint8_t *)to)[i] = next() >> 11;
}

// Prints a digest of `got`, and the first byte that differs from `want`.
static inline void same(const char *what, const void *got, const void *want, size_t bytes) {
  const uint8_t *g = (const uint8_t *)got, *w = (const uint8_t *)want;
  uint32_t digest = 0;
  for (size_t i = 0; i < bytes; i++) digest = digest * 16777619 + g[i] + 1;
  printf("%s %08lx\n", what, (unsigned long)digest);
  for (size_t i = 0; i < bytes; i++)
    if (g[i] != w[i]) {
      fprintf(stderr, "error: %s: byte %u is %02x, expected %02x\n", what, (unsigned)i, g[i], w[i]);
      mismatches++;
      return;
    }
}
