#include "kernels/warp/reorient.hpp"

#include <string>

#include "kernels/warp/pixel_size.hpp"
#include "kernels/warp/warp.hpp"

namespace fovea::warp {
namespace {

Orientation orientation_of(const Matrix3& m) {
  const auto whole = [](double entry) { return static_cast<std::int32_t>(entry); };
  return {whole(m[2]), whole(m[5]), whole(m[0] + m[1]), whole(m[3] + m[4]), m[0] == 0 ? 1 : 0};
}

class Reorient final : public Operation {
 public:
  explicit Reorient(const Geometry& geometry)
      : geometry_(geometry), orientation_(orientation_of(geometry.to_input.m)) {}

  std::optional<ImageSpec> output() const override { return geometry_.output; }
  Transform transform() const override { return geometry_.to_input; }

  void run_cpu(const CpuRun& run) override { reorient_on_cpu(run, orientation_); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    const ImageSpec& output = geometry_.output;
    const FormatInfo& format = info(output.format);
    const int pixel = pixel_bytes(output.format);
    // The fastest of those that were measured.
    const int tile_side = pixel > 3 ? 32 : 64;
    const int threads = pixel == 2 || pixel == 3 ? 256 : 128;
    const GpuLaunch launch{
        {{"warp/reorient.cl"},
         {{"CHANNELS", std::to_string(format.channels)},
          {"SAMPLE_BYTES", std::to_string(format.sample_bytes)},
          {"TILE_SIDE", std::to_string(tile_side)},
          {"THREADS", std::to_string(threads)}}},
        "reorient",
        {divide_up(output.width, tile_side), divide_up(output.height, tile_side), 1},
        {threads, 1},
        {kInputImage, static_cast<int>(target.input.stride[0]), geometry_.input.height,
         kOutputImage, static_cast<int>(target.output.stride[0]), output.height, orientation_}};
    return {.passes = {{launch}}};
  }

 private:
  Geometry geometry_;
  Orientation orientation_;
};

}  // namespace

std::unique_ptr<Operation> make_reorient(const Geometry& geometry) {
  return std::make_unique<Reorient>(geometry);
}

}  // namespace fovea::warp
