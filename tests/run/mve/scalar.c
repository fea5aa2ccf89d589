// Scalar code of every kind, for Cortex-M55.
// CFLAGS: -fwrapv -w
// COMPARE: clang
#include "scalar.h"
