#pragma once

#include "pipeline/backends/opencl/opencl_api.hpp"
#include "pipeline/device.hpp"

namespace fovea::opencl {

class OpenClQueue final : public Queue {
 public:
  OpenClQueue(cl_context context, cl_device_id device);
  ~OpenClQueue() override;

  // For enqueuing work.
  cl_command_queue begin_work();

  void upload(const std::byte* from, const Buffer& to) override;
  void download(const Buffer& from, std::byte* to) override;
  void copy(const Buffer& from, const Buffer& to) override;
  void fill_with_zeros(const Buffer& buffer) override;
  void flush() override;
  bool done() noexcept override;
  void wait() override;

 private:
  Owned<cl_command_queue> queue_{nullptr, api().clReleaseCommandQueue};
  Owned<cl_event> flushed_{nullptr, api().clReleaseEvent};
  bool has_new_work_ = false;
};

}  // namespace fovea::opencl
