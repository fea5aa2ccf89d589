// CFLAGS: -fomit-frame-pointer
#include "frames.h"
