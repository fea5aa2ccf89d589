#pragma once
#include "../../tests/run/programs/common.h"

#ifdef __cplusplus
extern "C"
#endif
void random_picture(uint8_t *pixels, int width, int height, int channels);
