// For size, with a frame pointer, and with neither unaligned accesses nor absolute addresses.
// TARGETS: mve
// CFLAGS: -fwrapv -w -Oz -fno-omit-frame-pointer -mno-unaligned-access -fPIC
// FLAGS: -relocation-model=pic
// COMPARE: clang
#include "scalar.h"
