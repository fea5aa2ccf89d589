#include "common.h"

#include <stdio.h>
#include <stdlib.h>

uint64_t digest = 1;
uint32_t random_state = 0x2545f491;

void random_bytes(void *out, size_t size) {
  for (size_t i = 0; i < size; i++) ((uint8_t *)out)[i] = random32() >> 9;
}

void note_bytes(const void *data, size_t size) {
  note(size);
  for (size_t i = 0; i < size; i++) note(((const uint8_t *)data)[i]);
}

void report(const char *label) {
  printf("%s %08x%08x\n", label, (unsigned)(digest >> 32), (unsigned)digest);
  fflush(stdout);
  digest = 1;
}

void check_failed(const char *condition, int line) {
  fprintf(stderr, "error: line %d: %s\n", line, condition);
  exit(1);
}
