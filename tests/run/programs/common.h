// Input and checksums for the programs.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

extern uint64_t digest;
extern uint32_t random_state;

void random_bytes(void *out, size_t size);
void note_bytes(const void *data, size_t size);
void report(const char *label); // prints the digest of all that was noted, and starts a new one
__attribute__((noreturn)) void check_failed(const char *condition, int line);

#ifdef __cplusplus
}
#endif

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __LINE__))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NOINLINE __attribute__((noinline))

static inline uint32_t random32(void) {
  uint32_t x = random_state;
  x ^= x << 13;
  x ^= x >> 17;
  return random_state = x ^ x << 5;
}

static inline uint64_t random64(void) {
  uint64_t high = random32();
  return high << 32 | random32();
}

// In [-1, 1).
static inline float random_real(void) { return (float)((int32_t)random32() >> 8) * 0x1p-23f; }

static inline void note(uint64_t value) { digest = ((digest << 5 | digest >> 59) ^ value) * 0x9e3779b97f4a7c15u; }

static inline void note_real(double value) {
  uint64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  note(bits);
}
