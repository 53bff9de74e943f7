// A plain copy: the floor that benchmarks hold memory-bound kernels against.

KERNEL(256, 1)
void copy_vectors(GLOBAL const uint4* RESTRICT from, GLOBAL uint4* RESTRICT to, int count) {
  if (global_x() < count) to[global_x()] = from[global_x()];
}
