// The kernel dialect on CUDA. prelude_opencl.cl defines the same names.

#define FOVEA_CUDA 1
#define FOVEA_PTX 1

// A template costs next to no time unless the back end asks for its instance.
#ifdef FOVEA_ONE_KERNEL
#define ENTRY_POINT template <int = 0> __global__
#else
#define ENTRY_POINT extern "C" __global__
#endif

#define KERNEL(threads_x, threads_y) ENTRY_POINT __launch_bounds__((threads_x) * (threads_y))
// A multiprocessor need hold only this many groups, so a thread may use their share of the
// registers. Left to itself the compiler saves registers, and keeps few loads in flight.
#define ROOMY_KERNEL(threads_x, threads_y, groups) \
  ENTRY_POINT __launch_bounds__((threads_x) * (threads_y), groups)
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define RESTRICT __restrict__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define INFINITY __int_as_float(0x7f800000)

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long uint64;

DEVICE int local_x() { return threadIdx.x; }
DEVICE int local_y() { return threadIdx.y; }
DEVICE int group_x() { return blockIdx.x; }
DEVICE int group_y() { return blockIdx.y; }
DEVICE int group_z() { return blockIdx.z; }
DEVICE int groups_x() { return gridDim.x; }
DEVICE int groups_y() { return gridDim.y; }
DEVICE int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
DEVICE int global_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
#define group_barrier() __syncthreads()

DEVICE int clamp(int value, int low, int high) { return min(max(value, low), high); }
DEVICE float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }
DEVICE float as_float(uint bits) { return __uint_as_float(bits); }
DEVICE uint as_uint(float value) { return __float_as_uint(value); }
// Ties go to the even neighbour.
DEVICE int round_to_int(float value) { return __float2int_rn(value); }
DEVICE int64 round_to_int64(float value) { return __float2ll_rn(value); }

// Atomic operations return the old value.
DEVICE int atomic_add_global(int* target, int value) { return atomicAdd(target, value); }
DEVICE int atomic_exchange_global(int* target, int value) { return atomicExch(target, value); }
DEVICE int atomic_add_local(int* target, int value) { return atomicAdd(target, value); }
DEVICE int atomic_max_local(int* target, int value) { return atomicMax(target, value); }
