// The scalar intrinsics of arm_acle.h, and inline assembly with each kind of operand.
// CFLAGS: -march=armv8.5-a
#include <arm_acle.h>
#include <fenv.h>

#include "../check.h"

static volatile uint64_t input = 0x0123456789abcdef;

int main(void) {
  uint64_t a = input, b;
  CHECK(__crc32b(~0u, a >> 8 & 0) == 0x2dfd1072 && __crc32cd(0, a) == __crc32cw(__crc32cw(0, a), a >> 32));
  CHECK(__cls(a) == 0 && __clsll(a) == 6 && __rbitll(a) == 0xf7b3d591e6a2c480 && __jcvt((double)(a >> 24)) == 0x23456789);
  CHECK(__rint32z((a & 7) + 0.75) == 7);
  __dmb(11), __dsb(15), __isb(15), __yield(), __nop(), __pldx(1, 1, 1, &b);

  uint64_t control = __arm_rsr64("fpcr");
  __builtin_set_flt_rounds(2);
  CHECK(__builtin_flt_rounds() == 2 && __arm_rsr64("3:3:4:4:0") >> 22 == 1);
  __arm_wsr64("fpcr", control);
  CHECK(__builtin_flt_rounds() == 1);

  uint16_t cell = 41;
  while (__builtin_arm_stlex((uint16_t)(__builtin_arm_ldaex(&cell) + 1), &cell)) {}
  CHECK(cell == 42);

  __asm__("add %w0, %w1, %2\n\tadd %0, %0, %x3" : "=&r"(b) : "r"(a), "I"(1), "rZ"(0));
  CHECK(b == 0x89abcdf0);
  __asm__("str %1, %0" : "=Q"(b) : "r"(a));
  CHECK(b == a);
  double twice = a & 15;
  __asm__("fadd %d0, %d0, %d0" : "+w"(twice));
  CHECK(twice == 30);
  register uint64_t fixed __asm__("x21") = a;
  __asm__("neg x21, x21\n\tmov x20, #0" : "+r"(fixed) : : "x20");
  CHECK(fixed == -a);
}
