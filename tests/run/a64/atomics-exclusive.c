// CFLAGS: -mno-outline-atomics
#include "atomics.h"
