// CFLAGS: -w
#include "vectors.h"

FLOATS(f32, s32, 4)
FLOATS(f16, s16, 8)
FLOATS(f64, s64, 2)
FLOATS(f32, s32, 2)
FLOATS(f32, s32, 8)

CONVERT(f32, f16, 4) CONVERT(f16, f32, 4) CONVERT(f32, f16, 8) CONVERT(f16, f32, 8) CONVERT(f64, f32, 2)
CONVERT(f32, s16, 4) CONVERT(f16, u8, 8) CONVERT(s8, f32, 4) CONVERT(f32, u32, 4)
WIDENED(product, f16, f32, 8, p * q + p)
