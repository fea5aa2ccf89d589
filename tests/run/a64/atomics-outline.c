// CFLAGS: -moutline-atomics
#include "atomics.h"
