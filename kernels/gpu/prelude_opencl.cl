// The kernel dialect on OpenCL 1.2. prelude_cuda.cl defines the same names. The back end defines
// FOVEA_PTX for NVIDIA's driver, which takes inline PTX as CUDA does.

#pragma OPENCL FP_CONTRACT OFF

#define KERNEL(threads_x, threads_y) \
  __kernel __attribute__((reqd_work_group_size(threads_x, threads_y, 1)))
#define ROOMY_KERNEL(threads_x, threads_y, groups) KERNEL(threads_x, threads_y)
#define DEVICE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(16)))
#define RESTRICT restrict
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

typedef long int64;
typedef ulong uint64;

#define make_float2(x, y) ((float2)(x, y))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
#define make_int2(x, y) ((int2)(x, y))
#define make_int4(x, y, z, w) ((int4)(x, y, z, w))
#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))

#define local_x() ((int)get_local_id(0))
#define local_y() ((int)get_local_id(1))
#define group_x() ((int)get_group_id(0))
#define group_y() ((int)get_group_id(1))
#define group_z() ((int)get_group_id(2))
#define groups_x() ((int)get_num_groups(0))
#define groups_y() ((int)get_num_groups(1))
#define global_x() ((int)get_global_id(0))
#define global_y() ((int)get_global_id(1))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)

DEVICE int round_to_int(float value) { return convert_int_sat_rte(value); }
DEVICE int64 round_to_int64(float value) { return convert_long_sat_rte(value); }

DEVICE int atomic_add_global(GLOBAL int* target, int value) { return atomic_add(target, value); }
DEVICE int atomic_exchange_global(GLOBAL int* target, int value) {
  return atomic_xchg(target, value);
}
DEVICE int atomic_add_local(LOCAL int* target, int value) { return atomic_add(target, value); }
DEVICE int atomic_max_local(LOCAL int* target, int value) { return atomic_max(target, value); }
