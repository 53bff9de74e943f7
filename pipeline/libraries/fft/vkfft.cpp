#include "pipeline/libraries/fft/vkfft.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/error.hpp"
#include "pipeline/backends/opencl/opencl_queue.hpp"

namespace fovea::opencl {
namespace {

// VkFFT makes its groups as large as the device allows. A CPU driver allows far more than a GPU,
// and PoCL then overflows its stack on a long row. So no device claims more than these.
constexpr cl_ulong kVkFftLocalBytes = cl_ulong{64} << 10;
constexpr std::size_t kVkFftGroupItems = 1024;

cl_int modest_device_info(cl_device_id device, cl_device_info what, std::size_t bytes, void* value,
                          std::size_t* needed_bytes) {
  const cl_int status = api().clGetDeviceInfo(device, what, bytes, value, needed_bytes);
  const auto limit = [value]<typename T>(T most) {
    *static_cast<T*>(value) = std::min(*static_cast<T*>(value), most);
  };
  if (status == CL_SUCCESS && what == CL_DEVICE_LOCAL_MEM_SIZE) limit(kVkFftLocalBytes);
  if (status == CL_SUCCESS && what == CL_DEVICE_MAX_WORK_GROUP_SIZE) limit(kVkFftGroupItems);
  return status;
}

}  // namespace
}  // namespace fovea::opencl

// VkFFT is one header, which calls OpenCL by name. These send it through the loaded library.
// NOLINTBEGIN(readability-identifier-naming)
#define clBuildProgram fovea::opencl::api().clBuildProgram
#define clCreateBuffer fovea::opencl::api().clCreateBuffer
#define clCreateCommandQueue fovea::opencl::api().clCreateCommandQueue
#define clCreateKernel fovea::opencl::api().clCreateKernel
#define clCreateProgramWithBinary fovea::opencl::api().clCreateProgramWithBinary
#define clCreateProgramWithSource fovea::opencl::api().clCreateProgramWithSource
#define clEnqueueNDRangeKernel fovea::opencl::api().clEnqueueNDRangeKernel
#define clEnqueueWriteBuffer fovea::opencl::api().clEnqueueWriteBuffer
#define clFinish fovea::opencl::api().clFinish
#define clGetDeviceInfo fovea::opencl::modest_device_info
#define clGetProgramBuildInfo fovea::opencl::api().clGetProgramBuildInfo
#define clGetProgramInfo fovea::opencl::api().clGetProgramInfo
#define clReleaseCommandQueue fovea::opencl::api().clReleaseCommandQueue
#define clReleaseKernel fovea::opencl::api().clReleaseKernel
#define clReleaseMemObject fovea::opencl::api().clReleaseMemObject
#define clReleaseProgram fovea::opencl::api().clReleaseProgram
#define clSetKernelArg fovea::opencl::api().clSetKernelArg
// NOLINTEND(readability-identifier-naming)
#define VKFFT_BACKEND 3  // OpenCL
#include <vkFFT.h>

namespace fovea::opencl {
namespace {

constexpr int kVkFftForward = -1;

class VkFftPlan final : public FftPlan {
 public:
  VkFftPlan(cl_context context, cl_device_id device, FftShape shape)
      : context_(context),
        device_(device),
        data_bytes_(2 * sizeof(float) * shape.length * shape.rows),
        work_bytes_(data_bytes_) {
    VkFFTConfiguration configuration{};
    configuration.FFTdim = 1;
    configuration.size[0] = shape.length;
    configuration.numberBatches = shape.rows;
    configuration.makeForwardPlanOnly = 1;
    // A GPU's own sines are too rough.
    configuration.useLUT = 1;
    configuration.context = &context_;
    configuration.device = &device_;
    configuration.bufferSize = &data_bytes_;
    configuration.userTempBuffer = 1;
    configuration.tempBufferSize = &work_bytes_;

    // VkFFT sets the process's locale while it writes a kernel. It cleans up after a failure.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    if (const VkFFTResult status = initializeVkFFT(&application_, configuration)) {
      throw Error("VkFFT could not plan a transform of length {} (error {}); try another back end",
                  shape.length, static_cast<int>(status));
    }
  }
  ~VkFftPlan() override { deleteVkFFT(&application_); }

  // A row that fits in local memory is transformed by one kernel, where it lies.
  std::size_t work_bytes() const override {
    return application_.localFFTPlan->numAxisUploads[0] > 1 ? work_bytes_ : 0;
  }

 private:
  void enqueue_alone(Queue& queue, const Buffer& data, const Buffer& work) override {
    queue_ = static_cast<OpenClQueue&>(queue).begin_work();
    data_ = std::bit_cast<cl_mem>(data.handle);
    work_ = std::bit_cast<cl_mem>(work.handle);
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue_;
    launch.buffer = &data_;
    launch.tempBuffer = &work_;
    if (const VkFFTResult status = VkFFTAppend(&application_, kVkFftForward, &launch)) {
      throw Error("VkFFT could not start a transform (error {})", static_cast<int>(status));
    }
  }

  // VkFFT keeps the addresses of all these.
  cl_context context_;
  cl_device_id device_;
  cl_command_queue queue_ = nullptr;
  cl_mem data_ = nullptr;
  cl_mem work_ = nullptr;
  std::uint64_t data_bytes_;
  std::uint64_t work_bytes_;  // It raises this for a length that it pads.

  VkFFTApplication application_{};
};

}  // namespace

std::unique_ptr<FftPlan> make_vkfft_plan(cl_context context, cl_device_id device, FftShape shape) {
  return std::make_unique<VkFftPlan>(context, device, shape);
}

}  // namespace fovea::opencl
