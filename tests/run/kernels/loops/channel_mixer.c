// Register pressure: a 6x6 mixing matrix is 36 loop-invariant vectors.
#include "../kernel.h"

enum { CHANNELS = 6 };

KERNEL void channel_mixer(float *restrict out, const float *restrict in, const float *restrict matrix, int n) {
#pragma clang loop vectorize(assume_safety)
  for (int i = 0; i < n; i++) {
#pragma clang loop unroll(full)
    for (int to = 0; to < CHANNELS; to++) {
      float sum = 0;
#pragma clang loop unroll(full)
      for (int from = 0; from < CHANNELS; from++) sum += matrix[to * CHANNELS + from] * in[from * n + i];
      out[to * n + i] = sum;
    }
  }
}

TRIAL(n) {
  int frames = MIN(n, 150);
  float *out = OUTPUT(float, CHANNELS * frames), *in = ARRAY(float, CHANNELS * frames, -99, 99);
  float *matrix = ARRAY(float, CHANNELS * CHANNELS, -9, 9);
  CALL(channel_mixer(out, in, matrix, frames));
}
