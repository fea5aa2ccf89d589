// Control flow and stack frames that ordinary libraries seldom have.
// CFLAGS-NEON: -fPIC -fstack-protector-strong -fstack-clash-protection -mbranch-protection=standard
// FLAGS-NEON: -relocation-model=pic
#include <setjmp.h>
#include <string.h>

#include "common.h"

#define X4(F, n) F(n) F((n) + 1) F((n) + 2) F((n) + 3)
#define X16(F, n) X4(F, n) X4(F, (n) + 4) X4(F, (n) + 8) X4(F, (n) + 12)
#define X64(F, n) X16(F, n) X16(F, (n) + 16) X16(F, (n) + 32) X16(F, (n) + 48)
#define X256(F, n) X64(F, n) X64(F, (n) + 64) X64(F, (n) + 128) X64(F, (n) + 192)

static uint8_t code[4000];

// Block addresses, both in a table of pointers and as differences between labels.
NOINLINE static uint32_t threaded(const uint8_t *pc) {
  static void *const absolute[] = {&&add, &&mix, &&swap, &&skip, &&stop};
  static const int relative[] = {0, &&mix - &&add, &&swap - &&add, &&skip - &&add, &&stop - &&add};
  uint32_t a = 1, b = 2;
  goto *absolute[*pc++];
add: a += b; goto *absolute[*pc++];
mix: b ^= a * 31; goto *(&&add + relative[*pc++]);
swap: { uint32_t t = a; a = b >> 1; b = t; } goto *absolute[*pc++];
skip: pc += a & 1; goto *(&&add + relative[*pc++]);
stop: return a ^ b;
}

// Guaranteed tail calls with arguments on the stack: the chain is too long to fit in it otherwise.
#define STATE const uint8_t *pc, int laps, uint32_t a, uint32_t b, uint64_t c, uint32_t d, uint32_t e, uint32_t f, uint32_t g, uint32_t h
static uint32_t (*const handlers[5])(STATE);
#define NEXT(...) __attribute__((musttail)) return handlers[*pc](pc + 1, __VA_ARGS__)
static uint32_t on_add(STATE) { NEXT(laps, a + h, b, c + g, d, e, f, g, h); }
static uint32_t on_rotate(STATE) { NEXT(laps, b, d, c, e, f, g, h, a); }
static uint32_t on_swap(STATE) { NEXT(laps, a, b, c ^ d, d, e, f, h, g); }
static uint32_t on_stop(STATE) {
  if (!laps) return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h;
  pc = code;
  NEXT(laps - 1, a, b, c, d, e, f, g, h);
}
static uint32_t (*const handlers[5])(STATE) = {on_add, on_rotate, on_swap, on_rotate, on_stop};

NOINLINE static uint32_t dense(int selector, uint32_t x) {
#define DENSE(n) case n: x = (n) % 3 ? x * (2 * (n) + 1) + (n) * 512 : x >> ((n) & 15) ^ (n); if ((n) % 5) break;
  switch (selector) { X256(DENSE, -40) default: x = ~x; }
  return x;
}

NOINLINE static uint32_t sparse(uint64_t selector, uint32_t x) {
#define SPARSE(n) case (uint64_t)(n) * (n) * (n) * 0x10000fff: return x / ((n) + 2);
  switch (selector) {
    X64(SPARSE, 1)
  case 3: case 9: case 17: case 33: case 60: return x + 1;
  case 4: case 8: case 31: case 50: return x - 1;
  case 100 ... 5000: return x ^ 1;
  case UINT64_MAX: return 7;
  }
  return x;
}

NOINLINE static int irreducible(unsigned n, int x) {
  if (n & 1) goto odd;
  while (n > 1) {
    n /= 2, x += 3;
    if (n % 4 == 3) break;
  odd:
    n = n / 3 + 1, x ^= n & 0xff;
  }
  return x;
}

NOINLINE static void touch(void *memory, size_t size, size_t alignment) {
  uintptr_t address = (uintptr_t)memory;
  __asm__("" : "+r"(address)); // or the optimiser would answer from the declaration
  CHECK(address % alignment == 0);
  for (size_t i = 0; i < size; i += 1 + i / 8) ((uint8_t *)memory)[i] = i + size;
}

// Realignment, dynamic allocation and stack arguments together need a third pointer into the frame.
NOINLINE static int dynamic_frame(int n, int a, int b, int c, int d, int e, int f, int g, int h, int i) {
  _Alignas(128) uint8_t fixed[40];
  touch(fixed, sizeof fixed, 128);
  uint8_t *kept = __builtin_alloca_with_align(n + 1, 64 * 8);
  touch(kept, n + 1, 64);
  for (int rows = 1; rows < 4; rows++) {
    uint16_t grid[rows][n * 70 + 1];
    touch(grid, sizeof grid, 2);
    a += grid[0][0] + (n ? dynamic_frame(n - 1, b, c, d, e, f, g, h, i, a) % 999 : 0);
  }
  return a + h * 3 + i + fixed[7] + kept[0];
}

NOINLINE static uint64_t huge_frame(int depth, int a, int b, int c, int d, int e, int f, int g, int h, double i) {
  volatile uint8_t below = a;
  uint8_t first[70001];
  volatile double between = i;
  uint32_t second[90000];
  volatile uint16_t above = h;
#define LOAD(n) random32(),
  const uint32_t live[] = {X16(LOAD, 0) X16(LOAD, 0)};
  touch(first, sizeof first, 1);
  touch(second, sizeof second, 4);
  first[70000] = b, second[89999] = c, second[16385] = d;
  uint64_t sum = depth ? huge_frame(depth - 1, h, a, b, c, d, e, f, g, i * 2) : 0;
#define ADD(n) sum = sum * 3 + live[n];
  X16(ADD, 0) X16(ADD, 16)
  return sum + below + above + (int)between + first[70000] + first[5] + second[89999] + second[16385] + second[0];
}

static jmp_buf escape;

NOINLINE static void dive(int depth, int value) {
  uint8_t scratch[depth + 1];
  touch(scratch, depth + 1, 1);
  if (!depth) longjmp(escape, value);
  dive(depth - 1, value + scratch[0]);
  note(0);
}

// The first set of values is dead when the second is made, but longjmp brings it back to life, so
// the two must not share spill slots.
NOINLINE static void jumps(int depth) {
  volatile int visits = 0;
  const uint32_t before[] = {X16(LOAD, 0)};
  uint64_t sum = 0;
  if (setjmp(escape)) {
#define ADD_BEFORE(n) note(before[n] + visits);
    X16(ADD_BEFORE, 0)
    return;
  }
  visits++;
  const uint32_t live[] = {X16(LOAD, 0) X16(LOAD, 0)};
  dive(depth, 1);
  X16(ADD, 0) X16(ADD, 16)
  note(sum);
}

int main(void) {
  for (size_t i = 0; i < sizeof code; i++) code[i] = i < sizeof code - 2 ? random32() % 4 : 4;
  for (int i = 0; i < 30; i++) note(threaded(code + i));
  report("computed goto");
  note(on_add(code, 70, 1, 2, 3, 4, 5, 6, 7, 8));
  report("tail calls");
  for (int i = 0; i < 20000; i++) {
    const uint64_t n = i % 70;
    note(dense(i % 300 - 60, random32()));
    note(sparse(i % 3 ? n * n * n * 0x10000fff : i % 2 ? n - 1 : (uint64_t)i, random32()));
  }
  report("switches");
  for (int i = 0; i < 5000; i++) note(irreducible(random32(), i));
  report("irreducible");
  note(dynamic_frame(5, 1, 2, 3, 4, 5, 6, 7, 8, digest % 99));
  report("dynamic frames");
  for (int i = 0; i < 20; i++) note(huge_frame(3, i, i + 2, 3 * i, i + 4, 5 * i, i + 6, 7 * i, i + 8, i / 3.0));
  report("huge frames");
  for (int i = 0; i < 200; i++) jumps(i % 9);
  report("longjmp");
}
