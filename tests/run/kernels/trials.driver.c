// Runs one kernel's trial at several lengths, and prints what it returned and a hash of its arrays.
//
// Each array has a slot of its own between two inaccessible ones. Each length runs twice: with the
// arrays at the end of their slots, and then at the start. An access to an inactive lane beyond
// either end of an array thus faults in one run, and meets canary bytes in the other.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel.h"

enum { MAX_ARRAYS = 8, SLOT_BYTES = 32768, CANARY_BYTES = 256, CANARY = 0xa5 };

static const int lengths[] = {0, 1, 3, 4, 7, 8, 15, 16, 17, 31, 33, 65, 777};

static _Alignas(SLOT_BYTES) uint8_t slots[2 * MAX_ARRAYS + 1][SLOT_BYTES];  // The odd ones hold arrays.
static struct array { uint8_t *start, *canary; size_t bytes; } arrays[MAX_ARRAYS];
static int array_count;
static bool at_end;
static uint32_t seed = 1;
static uint64_t returned;

void trial(int n);

static void fail(const char *message) {
  fprintf(stderr, "error: %s\n", message);
  _Exit(1);
}

#ifdef __linux__
#include <signal.h>
#include <sys/mman.h>

static void on_fault(int number) { fail("memory access outside the arrays"); }

static void protect_even_slots(void) {
  signal(SIGSEGV, on_fault);
  for (int i = 0; i <= MAX_ARRAYS; i++)
    if (mprotect(slots[2 * i], SLOT_BYTES, PROT_NONE)) fail("mprotect failed");
}
#else
// The Armv8-M memory protection unit faults on any address that no region covers.
static volatile struct {
  uint32_t type, control, number, base, limit, aliases[7], attributes;
} *const mpu = (void *)0xe000ed90;

static void allow(int region, uintptr_t start, uintptr_t end) {
  mpu->number = region;
  mpu->base = start;
  mpu->limit = (end - 32) | 1;
}

static void protect_even_slots(void) {
  for (int i = 0; i < MAX_ARRAYS; i++) allow(i, (uintptr_t)slots[2 * i + 1], (uintptr_t)slots[2 * i + 2]);
  allow(MAX_ARRAYS, 0, (uintptr_t)slots);
  allow(MAX_ARRAYS + 1, (uintptr_t)slots + sizeof slots, 0);
  mpu->attributes = 0xff;  // Normal memory.
  mpu->control = 1;
  __asm__ volatile("dsb; isb" ::: "memory");
}
#endif

static void overwrite_vector_registers(void) {
#ifdef __aarch64__
  // Only the low halves of v8 to v15 are callee-saved. A write to a d register clears the rest.
  __asm__ volatile(
      ".irp r,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31; movi v\\r\\().16b, 0x5a; .endr\n"
      ".irp r,8,9,10,11,12,13,14,15; fmov d\\r, d\\r; .endr");
#endif
#ifdef __ARM_FEATURE_SVE
  __asm__ volatile(".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; pfalse p\\r\\().b; .endr");
#endif
#ifdef __ARM_FEATURE_MVE
  __asm__ volatile(".irp r,0,1,2,3; vmov.i8 q\\r, 0x5a; .endr; vmsr p0, %0" ::"r"(0));
#endif
}

int32_t opaque(int32_t x) {
  overwrite_vector_registers();
  return x;
}

static uint32_t next_random(void) {
  seed ^= seed << 13;
  seed ^= seed >> 17;
  seed ^= seed << 5;
  return seed;
}

int64_t pick(int64_t low, int64_t high) {
  uint64_t bits = next_random();
  if (bits % 16 < 2) return bits % 16 ? high : low;
  bits = bits << 32 | next_random();
  uint64_t choices = (uint64_t)high - low + 1;
  return choices ? low + bits % choices : bits;
}

int32_t *permutation(int count) {
  int32_t *order = OUTPUT(int32_t, count);
  for (int i = 0; i < count; i++) {
    int other = next_random() % (i + 1);
    order[i] = order[other];
    order[other] = i;
  }
  return order;
}

void *allocate(size_t bytes) {
  if (array_count == MAX_ARRAYS || bytes > SLOT_BYTES - CANARY_BYTES) fail("the trial's arrays do not fit");
  uint8_t *slot = slots[2 * array_count + 1];
  uint8_t *start = at_end ? slot + SLOT_BYTES - bytes : slot;
  uint8_t *canary = at_end ? start - CANARY_BYTES : start + bytes;
  for (size_t i = 0; i < bytes; i++) start[i] = next_random();
  memset(canary, CANARY, CANARY_BYTES);
  arrays[array_count++] = (struct array){start, canary, bytes};
  return start;
}

void record(const void *value, size_t bytes) { memcpy(&returned, value, MIN(bytes, sizeof returned)); }

static void run_trial(int n) {
  array_count = returned = 0;
  trial(n);
  uint32_t hash = 0;
  for (struct array *array = arrays; array < arrays + array_count; array++) {
    for (int i = 0; i < CANARY_BYTES; i++)
      if (array->canary[i] != CANARY) fail("store outside the arrays");
    for (size_t i = 0; i < array->bytes; i++) hash = (hash ^ hash >> 15 ^ array->start[i]) * 0x9e3779b1;
  }
  printf("n=%d at=%s returned=%08" PRIx32 "%08" PRIx32 " arrays=%08" PRIx32 "\n", n, at_end ? "end" : "start",
         (uint32_t)(returned >> 32), (uint32_t)returned, hash);
}

int main(void) {
  protect_even_slots();
  for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
    at_end = true;
    run_trial(lengths[i]);
    at_end = false;
    run_trial(lengths[i]);
  }
  return 0;
}
