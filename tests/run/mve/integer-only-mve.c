// MVE without its floating point, and without a floating-point unit.
// TARGETS: mve-soft
// CFLAGS: -w -mcpu=cortex-m55+nofp
#include "vectors.h"

FLOATS(f32, s32, 4)
FLOATS(f64, s64, 2)
INTEGERS(s32, s32, 4)
CONVERT(f32, s32, 4)
