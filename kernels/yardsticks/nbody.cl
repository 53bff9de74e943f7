// The textbook all-pairs kernel, as a peer for benchmarks: a thread for each body, and tiles of
// bodies in shared memory. The count is a multiple of TILE, and w is the mass.

#define TILE 256

KERNEL(TILE, 1)
void textbook_forces(GLOBAL const float4* RESTRICT bodies, GLOBAL float4* RESTRICT accelerations,
                     int count, float softening_squared) {
  SHARED float4 tile[TILE];
  const float4 own = bodies[global_x()];
  float4 sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (int first = 0; first < count; first += TILE) {
    tile[local_x()] = bodies[first + local_x()];
    group_barrier();
    _Pragma("unroll 32") for (int i = 0; i < TILE; ++i) {
      const float dx = tile[i].x - own.x;
      const float dy = tile[i].y - own.y;
      const float dz = tile[i].z - own.z;
      const float inverse = fast_rsqrt(fma(dx, dx, fma(dy, dy, fma(dz, dz, softening_squared))));
      const float pull = tile[i].w * inverse * (inverse * inverse);
      sum.x = fma(dx, pull, sum.x);
      sum.y = fma(dy, pull, sum.y);
      sum.z = fma(dz, pull, sum.z);
    }
    group_barrier();
  }
  accelerations[global_x()] = sum;
}
