// Without literal pools or tables among the instructions.
// TARGETS: mve
// CFLAGS: -fwrapv -w -mexecute-only
// COMPARE: clang
#include "scalar.h"
