// CFLAGS: -fstack-clash-protection -fstack-protector-strong -mbranch-protection=standard
#include "frames.h"
