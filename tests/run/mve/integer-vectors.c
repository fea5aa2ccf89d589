// CFLAGS: -fwrapv -w
#include "vectors.h"

INTEGERS(s8, s8, 16)
INTEGERS(u16, s16, 8)
INTEGERS(s32, s32, 4)
INTEGERS(u64, s64, 2)
// Promoted and split.
INTEGERS(u8, s8, 4)
INTEGERS(s8, s8, 8)
INTEGERS(s32, s32, 2)
INTEGERS(s16, s16, 16)

CONVERT(s32, s8, 4) CONVERT(u32, u8, 16) CONVERT(s32, s16, 8) CONVERT(s64, s32, 4) CONVERT(u64, u16, 2)
CONVERT(u8, u32, 16) CONVERT(u16, u32, 8) CONVERT(u32, u64, 4) CONVERT(u8, u64, 2) CONVERT(u8, u16, 8)

WIDENED(product, s16, s32, 8, p * q >> 15)
WIDENED(product, u8, u16, 16, (p * q + 128) >> 8)
WIDENED(blend, u8, u32, 16, (p * 77000 + q * 150000) >> 18)
WIDENED(product, s32, s64, 4, p * q >> 31)
WIDENED(clamped, s16, s32, 8, __builtin_elementwise_min(__builtin_elementwise_max(p * q >> 9, p - p - 32768), p - p + 32767))
WIDENED(clamped, s8, s32, 4, __builtin_elementwise_min(__builtin_elementwise_max((p * q + 8) >> 4, p - p), p - p + 255))
