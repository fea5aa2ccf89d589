// One array read backwards: applies the second half of a symmetric window.
#include "../kernel.h"

KERNEL void falling_window(float *restrict samples, const float *rising, int n) {
  for (int i = 0; i < n; i++) samples[i] *= rising[n - 1 - i];
}

TRIAL(n) {
  float *samples = ARRAY(float, n, -999, 999), *rising = ARRAY(float, n, 1, 999);
  CALL(falling_window(samples, rising, n));
}
