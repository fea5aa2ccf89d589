// Scalar code of every kind, compiled for a core without Armv8.1-M's instructions, DSP or floating point.
// TARGETS: mve-soft
// CFLAGS: -fwrapv -w -mcpu=cortex-m3 --target=thumbv7m-none-eabi
// FLAGS: -mtriple=thumbv7m-none-eabi -mcpu=cortex-m3
// LINK: -Wl,--no-warn-mismatch
// COMPARE: clang
#include "scalar.h"
