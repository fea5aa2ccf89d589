// A small matrix product, C += A B, with the columns innermost.
#include "../kernel.h"

KERNEL void gemm_f32(float *restrict c, const float *a, const float *b, int rows, int depth, int columns) {
  for (int i = 0; i < rows; i++)
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < columns; j++) c[i * columns + j] += a[i * depth + k] * b[k * columns + j];
}

TRIAL(n) {
  int rows = 3, depth = 5, columns = MIN(n, 70);
  float *c = ARRAY(float, rows * columns, -99, 99);
  float *a = ARRAY(float, rows * depth, -99, 99), *b = ARRAY(float, depth * columns, -99, 99);
  CALL(gemm_f32(c, a, b, rows, depth, columns));
}
