// The same with single-precision hardware, where a double travels in a pair of S registers.
// TARGETS: mve
// CFLAGS: -fwrapv -w -mcpu=cortex-m33 --target=thumbv8m.main-none-eabihf
// FLAGS: -mtriple=thumbv8m.main-none-eabihf -mcpu=cortex-m33
// COMPARE: clang
#include "scalar.h"
