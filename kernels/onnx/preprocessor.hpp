// From a frame in any pixel format to a network's input tensor, in one pass.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "kernels/core/geometry.hpp"
#include "kernels/core/gpu_recipe.hpp"
#include "kernels/onnx/network.hpp"

namespace fovea::onnx {

// These three are in the order of their parameters' choices, after any "auto".
enum class Channels : std::uint8_t { rgb, bgr, gray };
enum class Layout : std::uint8_t { nchw, nhwc };
// A letterbox keeps the frame's proportions, and pads both sides, or the right and the bottom.
enum class Fit : std::uint8_t { stretch, letterbox, letterbox_top_left };

// One image. An element is (level * scale - mean) / deviation, where white has the level 255.
struct InputFormat {
  int width = 0;
  int height = 0;
  TensorType type = TensorType::float32;
  Layout layout = Layout::nchw;
  Channels channels = Channels::rgb;
  int tensor_channels = 3;  // 1 or 3. Grey fills all of them.
  Fit fit = Fit::stretch;
  float padding = 0;  // A level.
  float scale = 1;
  std::array<float, 3> mean{0, 0, 0};  // By the tensor's channel.
  std::array<float, 3> deviation{1, 1, 1};
};

// The part of the tensor that the frame fills, in its pixels.
struct Placement {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

// A letterbox's pixels for each of the frame's, before its size is rounded.
double letterbox_ratio(const ImageSpec& frame, const InputFormat& format);
Placement place_frame(const ImageSpec& frame, const InputFormat& format);

// An operation owns it.
class Preprocessor {
 public:
  virtual ~Preprocessor() = default;

  // It uses no shared scratch.
  virtual std::size_t cpu_worker_bytes() const = 0;
  virtual void run_cpu(const CpuRun& run, std::byte* tensor) const = 0;
  // It may add constant buffers to the recipe.
  virtual GpuLaunch gpu_launch(const GpuTarget& target, GpuRecipe& recipe,
                               BufferId tensor) const = 0;
};

std::unique_ptr<Preprocessor> make_preprocessor(const ImageSpec& frame, const InputFormat& format);

}  // namespace fovea::onnx
