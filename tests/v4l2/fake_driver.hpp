#pragma once

#include <linux/videodev2.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/sources/v4l2/driver.hpp"

namespace fovea::test {

struct FakeMode {
  std::uint32_t fourcc = V4L2_PIX_FMT_GREY;
  std::uint32_t width = 4;
  std::uint32_t height = 2;
  std::vector<v4l2_fract> intervals{{1, 30}};
};

struct FakeControl {
  std::string name;
  std::int32_t least = 0;
  std::int32_t most = 0;
  std::int32_t value = 0;
  std::uint32_t type = V4L2_CTRL_TYPE_INTEGER;
  std::function<bool(std::int32_t)> refuses;
};

struct FakeFrame {
  std::vector<std::string> planes{"12345678"};
  std::optional<std::uint32_t> sequence;  // By default, the next.
  std::uint32_t flags = 0;
  timeval timestamp{};
};

// A camera in memory. It runs on the source's own thread, so no test depends on timing.
class FakeDriver final : public v4l2::Driver {
 public:
  int open(const std::string& path) override;
  void close() override;
  int ioctl(unsigned long request, void* argument) override;
  int map(std::uint32_t offset, std::size_t bytes, std::span<const std::byte>& memory) override;
  void unmap(std::span<const std::byte> /*memory*/) override { --mappings; }
  v4l2::Event wait(std::chrono::milliseconds longest) override;

  // Into the oldest queued buffer. Without one, the frame is dropped.
  void fill(const FakeFrame& frame = {});

  // What it is.
  std::uint32_t capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
  std::vector<FakeMode> modes{{}};  // Like a real driver, it takes the first for any other.
  FakeMode present;
  std::optional<v4l2_frmsize_stepwise> size_range;  // In place of the modes' sizes.
  bool has_rate_range = false;                      // Between a mode's two intervals.
  std::vector<std::uint32_t> strides{0};            // Of each memory plane.
  std::uint32_t data_offset = 0;
  v4l2_pix_format colors{};
  std::map<std::uint32_t, FakeControl> controls;

  // What happens to it.
  std::function<int(const std::string& path)> on_open;  // Returns an errno.
  std::map<unsigned long, int> errors;                  // By request.
  bool is_unplugged = false;
  bool wait_fails = false;
  std::function<void()> on_idle;  // When the source waits, and no buffer is filled.

  v4l2_fract interval{1, 30};
  bool is_open = false;
  int mappings = 0;
  std::map<unsigned long, int> calls;

 private:
  struct Filled {
    std::uint32_t index;
    FakeFrame frame;
  };

  int list_format(v4l2_fmtdesc& entry) const;
  int list_size(v4l2_frmsizeenum& entry) const;
  int list_interval(v4l2_frmivalenum& entry) const;
  int get_format(v4l2_format& format) const;
  int set_format(v4l2_format& format);
  int get_timing(v4l2_streamparm& timing) const;
  int next_control(v4l2_queryctrl& entry) const;
  int set_control(const v4l2_control& control);
  int describe_buffer(v4l2_buffer& buffer, const FakeFrame* frame = nullptr) const;
  int dequeue(v4l2_buffer& buffer);
  int buffer_ioctl(unsigned long request, void* argument);
  std::uint32_t buffer_type() const;

  std::vector<std::string> memory_;  // Each plane of each buffer.
  std::deque<std::uint32_t> queued_;
  std::deque<Filled> filled_;
  std::uint32_t next_sequence_ = 0;
  bool is_streaming_ = false;
};

}  // namespace fovea::test
