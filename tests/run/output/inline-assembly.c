// Operands, labels, sections and macros in inline assembly, which must mean the same in an object and in text.
// TARGETS: a64 mve
#include "check.h"

__asm__(".macro add_twice reg, amount\n.rept 2\nadd \\reg, \\reg, \\amount\n.endr\n.endm\n.set BONUS, 3");

extern const struct mark { uintptr_t place, value; } __start_marks[], __stop_marks[];
int target[2] = {5, 6};

#ifdef __aarch64__
#define WORD ".quad"
#else
#define WORD ".word"
#endif

static inline __attribute__((always_inline)) unsigned long step(unsigned long x) {
  __asm__ volatile("add_twice %0, BONUS\n"
                   "b .Lover%=\n"
                   ".space 4096\n"
                   ".Lover%=:\n"
                   "1: .pushsection marks, \"aw\"\n"
                   ".balign 8\n" WORD " 1b, %c1\n"
                   ".popsection"
                   : "+r"(x) : "i"(7));
  return x;
}

int main(void) {
  volatile unsigned long start = 1;
  unsigned long x = start;
  if (x) x = step(step(x));
  CHECK(x == 13 && __stop_marks - __start_marks == 2);
  CHECK(__start_marks[1].value == 7 && __start_marks[1].place - __start_marks[0].place > 4096);

  int *address;
  __asm__ volatile("ldr %0, =target + 4\nb 2f\n.ltorg\n2:" : "=r"(address));
  CHECK(*address == 6);
}
