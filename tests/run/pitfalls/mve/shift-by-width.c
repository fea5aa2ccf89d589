// A predicated right shift may be by the whole lane width.
#include <arm_mve.h>

int8x16_t signs(int8x16_t others, int8x16_t numbers, mve_pred16_t lanes) { return vshrq_m(others, numbers, 8, lanes); }
