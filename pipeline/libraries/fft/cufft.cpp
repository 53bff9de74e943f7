#include "pipeline/libraries/fft/cufft.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "pipeline/backends/cuda/nvrtc.hpp"

namespace fovea::cuda {
namespace {

using CufftHandle = int;

constexpr int kCufftOutOfMemory = 2;
constexpr int kCufftComplexToComplex = 0x29;
constexpr int kCufftForward = -1;

// The part of cufft.h that is used, by its stable ABI.
struct Cufft {
  int (*create)(CufftHandle* plan);
  int (*destroy)(CufftHandle plan);
  int (*set_auto_allocation)(CufftHandle plan, int enabled);
  int (*make_plan)(CufftHandle plan, int length, int type, int batch, std::size_t* work_bytes);
  int (*set_stream)(CufftHandle plan, Stream stream);
  int (*set_work_area)(CufftHandle plan, Pointer work);
  int (*execute)(CufftHandle plan, Pointer from, Pointer to, int direction);
};

// Its version is one behind the toolkit's.
std::vector<std::string> cufft_paths() {
  std::vector<std::string> paths;
  for (const std::string& path : toolkit_library_paths("cufft")) {
    if (!path.ends_with(".so")) continue;
    for (const char* version : {".12", ".11", ".10", ""}) paths.push_back(path + version);
  }
  return paths;
}

Cufft load_cufft() {
  const auto library = SharedLibrary::open(cufft_paths());
  if (!library) {
    throw Error(
        "cuFFT (libcufft.so) was not found, and Fourier transforms on CUDA need it; install it or "
        "the CUDA Toolkit, set CUDA_HOME to where that is, or choose another back end");
  }
  Cufft api{};
  library->bind(api.create, "cufftCreate");
  library->bind(api.destroy, "cufftDestroy");
  library->bind(api.set_auto_allocation, "cufftSetAutoAllocation");
  library->bind(api.make_plan, "cufftMakePlan1d");
  library->bind(api.set_stream, "cufftSetStream");
  library->bind(api.set_work_area, "cufftSetWorkArea");
  library->bind(api.execute, "cufftExecC2C");
  return api;
}

const Cufft& cufft() {
  static const Cufft api = load_cufft();
  return api;
}

void check_cufft(int status, const char* action) {
  if (status == 0) return;
  throw Error("cuFFT could not {}: {} (error {})", action,
              status == kCufftOutOfMemory ? "the device is out of memory"
                                          : "check that it is no newer than the driver",
              status);
}

class CufftPlan final : public FftPlan {
 public:
  explicit CufftPlan(std::shared_ptr<const ContextHold> context) : context_(std::move(context)) {
    context_->enter();
    check_cufft(cufft().create(&handle_), "start");
  }
  ~CufftPlan() override {
    context_->enter();
    cufft().destroy(handle_);
  }

  void shape_for(FftShape shape) {
    check_cufft(cufft().set_auto_allocation(handle_, 0), "plan a transform");
    check_cufft(
        cufft().make_plan(handle_, shape.length, kCufftComplexToComplex, shape.rows, &work_bytes_),
        "plan a transform");
  }

  std::size_t work_bytes() const override { return work_bytes_; }

 private:
  void enqueue_alone(Queue& queue, const Buffer& data, const Buffer& work) override {
    auto& cuda_queue = static_cast<CudaQueue&>(queue);
    cuda_queue.begin_work();
    check_cufft(cufft().set_stream(handle_, cuda_queue.stream()), "use a stream");
    if (work_bytes_ > 0) check_cufft(cufft().set_work_area(handle_, work.handle), "use its memory");
    check_cufft(cufft().execute(handle_, data.handle, data.handle, kCufftForward), "transform");
  }

  std::shared_ptr<const ContextHold> context_;
  CufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace

std::unique_ptr<FftPlan> make_cufft_plan(std::shared_ptr<const ContextHold> context,
                                         FftShape shape) {
  auto plan = std::make_unique<CufftPlan>(std::move(context));
  plan->shape_for(shape);
  return plan;
}

}  // namespace fovea::cuda
