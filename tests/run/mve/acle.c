// The scalar intrinsics of arm_acle.h.
// COMPARE: clang
#include <arm_acle.h>

#include "check.h"

#define PAIRS(X) \
  X(qadd) X(qsub) X(qadd8) X(qsub16) X(qasx) X(qsax) X(shadd8) X(shsub16) X(uhadd16) X(uqadd8) X(uqsub16) X(usad8) \
  X(sxtab16) X(uxtab16) X(smuad) X(smuadx) X(smusd) X(smusdx) X(smulbb) X(smultt) X(smulwb) X(smulwt) X(ror)
#define TRIPLES(X) X(smlabb) X(smlabt) X(smlawb) X(smlad) X(smladx) X(smlsd) X(usada8)
#define LONG_TRIPLES(X) X(smlald) X(smlaldx) X(smlsld) X(smlsldx)
#define SHOW(name, value) printf("%s %08lx\n", #name, (unsigned long)(value));
#define SHOW_PAIR(name) SHOW(name, __##name(a, b))
#define SHOW_TRIPLE(name) SHOW(name, __##name(a, b, c))
#define SHOW_LONG(name) SHOW(name, __##name(a, b, (int64_t)c << 9) >> 12)

int main(void) {
  for (int round = 0; round < 4; round++) {
    uint32_t a = next(), b = next(), c = next();
    PAIRS(SHOW_PAIR) TRIPLES(SHOW_TRIPLE) LONG_TRIPLES(SHOW_LONG)
    SHOW(ssat, __ssat(a, 9)) SHOW(usat, __usat(a, 31)) SHOW(ssat16, __ssat16(a, 16)) SHOW(usat16, __usat16(a, 3))
    SHOW(sxtb16, __sxtb16(a)) SHOW(cls, __cls(a >> round)) SHOW(clsll, __clsll((int32_t)a)) SHOW(rev16, __rev16(a))
    SHOW(usub8, __usub8(a, b)) SHOW(sel, __sel(a, b))
    __dmb(15), __dsb(15), __isb(15), __nop(), __pld(&a);
    __arm_wsr("basepri", 0x40);
    SHOW(basepri, __arm_rsr("basepri"))
    static uint16_t half;
    while (__builtin_arm_strex(__builtin_arm_ldrex(&half) + a, &half)) {}
    SHOW(exclusive, half)
  }
}
