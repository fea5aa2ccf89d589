// Gather and reduction in short inner loops: a matrix in compressed rows, times a vector.
#include "../kernel.h"

KERNEL void sparse_matvec(float *restrict y, const int32_t *starts, const int32_t *columns, const float *values,
                          const float *x, int rows) {
#pragma clang fp reassociate(on)
  for (int row = 0; row < rows; row++) {
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
    y[row] = sum;
  }
}

TRIAL(n) {
  int rows = (n + 11) / 12;
  int32_t *starts = OUTPUT(int32_t, rows + 1);
  starts[0] = 0;
  for (int row = 0; row < rows; row++) starts[row + 1] = starts[row] + pick(0, 24);
  int32_t *columns = ARRAY(int32_t, starts[rows], 0, 99);
  float *values = ARRAY(float, starts[rows], -30, 30), *x = ARRAY(float, 100, -30, 30), *y = OUTPUT(float, rows);
  CALL(sparse_matvec(y, starts, columns, values, x, rows));
}
