// Runs each generated function on each input, and prints a hash of the memory that it may write.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { PAGE = 4096 };

extern const struct sizes { uint32_t functions, inputs, work, out; } sizes;
extern void (*const functions[])(const void *in, void *work, void *out, void *edge);
extern const uint8_t inputs[];

// The results, then the work area. The page after that is inaccessible.
static _Alignas(PAGE) uint32_t memory[5 * PAGE / 4];
static uint8_t *const edge = (uint8_t *)memory + 4 * PAGE;

#ifdef __linux__
#include <sys/mman.h>
static int protect(void) { return mprotect(edge, PAGE, PROT_NONE); }
#else
// The memory protection unit faults on any address that no region covers.
static int protect(void) {
  volatile struct { uint32_t type, control, number, base, limit, aliases[7], attributes; } *mpu = (void *)0xe000ed90;
  mpu->number = 0, mpu->base = 0, mpu->limit = ((uintptr_t)edge - 32) | 1;
  mpu->number = 1, mpu->base = (uintptr_t)edge + PAGE, mpu->limit = -32 | 1;
  mpu->attributes = 0xff, mpu->control = 1;
  __asm__ volatile("dsb; isb" ::: "memory");
  return 0;
}
#endif

int main(void) {
  uint8_t *work = edge - sizes.work, *out = work - sizes.out;
  if (protect()) return 1;
  for (uint32_t function = 0; function < sizes.functions; function++) {
    uint32_t hash = 0;
    for (uint32_t input = 0; input < sizes.inputs; input++) {
      memset(out, 0, sizes.out);
      memcpy(work, inputs + (input + 1) * sizes.work, sizes.work);
      functions[function](inputs + input * sizes.work, work, out, edge);
      for (uint32_t *word = (uint32_t *)out; word < (uint32_t *)edge; word++) hash = (hash ^ hash >> 15 ^ *word) * 0x9e3779b1;
    }
    printf("hash %lu\n", (unsigned long)hash);
    fflush(stdout);
  }
  return 0;
}
