// A byte-wide condition that masks 64-bit loads and stores.
#include "../kernel.h"

KERNEL void move_particles_f64(double *restrict position, const double *velocity, const uint8_t *alive, double dt,
                               int n) {
  for (int i = 0; i < n; i++)
    if (alive[i]) position[i] += velocity[i] * dt;
}

TRIAL(n) {
  double *position = ARRAY(double, n, -999, 999), *velocity = ARRAY(double, n, -99, 99);
  uint8_t *alive = ARRAY(uint8_t, n, 0, 2);
  double dt = pick(1, 3) / 4.0;
  CALL(move_particles_f64(position, velocity, alive, dt, n));
}
