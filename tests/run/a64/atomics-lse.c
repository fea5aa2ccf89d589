// CFLAGS: -march=armv8.3-a
#include "atomics.h"
