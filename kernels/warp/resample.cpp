#include "kernels/warp/resample.hpp"

#include <array>
#include <bit>
#include <span>
#include <string>
#include <vector>

#include "kernels/warp/warp.hpp"

namespace fovea::warp {
namespace {

constexpr int kThreadRows = 4;
// The largest window that the kernel copies to local memory. It holds a tile at any angle.
constexpr int kCopiedWindowSide = 50;

// resample.cl declares the same struct.
struct GpuFrame {
  std::int32_t in_width;
  std::int32_t in_height;
  std::int32_t in_stride;
  std::int32_t out_height;
  std::int32_t out_stride;
  std::uint32_t fill_word;
};

std::uint32_t word_of(PixelFormat format, double level) {
  return with_sample_type(format, [&]<typename Sample>(Sample) {
    std::array<Sample, sizeof(std::uint32_t) / sizeof(Sample)> samples{};
    samples.fill(static_cast<Sample>(level));
    return std::bit_cast<std::uint32_t>(samples);
  });
}

template <typename T>
BufferId add_constants(GpuRecipe& recipe, const std::vector<T>& items) {
  const T none{};
  const std::span<const T> filled = items.empty() ? std::span(&none, 1) : std::span(items);
  return recipe.add({.bytes = filled.size_bytes(), .contents = bytes_of(filled), .shared = true});
}

class Resample final : public Operation {
 public:
  Resample(const Geometry& geometry, Interpolation interpolation, double fill)
      : geometry_(geometry),
        resampling_{make_tile_map(geometry, interpolation), interpolation,
                    word_of(geometry.input.format, fill)} {}

  std::optional<ImageSpec> output() const override { return geometry_.output; }
  Transform transform() const override { return geometry_.to_input; }

  CpuScratch cpu_scratch() const override { return resample_scratch(); }
  void run_cpu(const CpuRun& run) override { resample_on_cpu(run, resampling_); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    const FormatInfo& format = info(geometry_.input.format);
    const bool is_nearest = resampling_.interpolation == Interpolation::nearest;
    const GpuProgram program{{"warp/pixels.cl", "warp/resample.cl"},
                             {{"CHANNELS", std::to_string(format.channels)},
                              {"SAMPLE_BYTES", std::to_string(format.sample_bytes)},
                              {"NEAREST", is_nearest ? "1" : "0"},
                              {"TILE_SIDE", std::to_string(kTileSide)},
                              {"THREAD_ROWS", std::to_string(kThreadRows)},
                              {"WINDOW_SIDE", std::to_string(kCopiedWindowSide)},
                              {"FITTED_BITS", std::to_string(kFittedBits)},
                              {"LISTED_BITS", std::to_string(kListedBits)},
                              {"WEIGHT_BITS", std::to_string(kByteWeightBits)},
                              {"BYTE_ROUNDING", std::to_string(kByteRounding)}}};
    const GpuFrame frame{geometry_.input.width,
                         geometry_.input.height,
                         static_cast<int>(target.input.stride[0]),
                         geometry_.output.height,
                         static_cast<int>(target.output.stride[0]),
                         resampling_.fill_word};
    const TileMap& map = resampling_.map;
    GpuRecipe recipe;
    const GpuLaunch launch{program,
                           "resample",
                           {map.columns, map.rows, 1},
                           {kTileSide, kThreadRows},
                           {kInputImage, kOutputImage, frame, add_constants(recipe, map.tiles),
                            add_constants(recipe, map.listed)}};
    recipe.passes = {{launch}};
    return recipe;
  }

 private:
  Geometry geometry_;
  Resampling resampling_;
};

}  // namespace

std::unique_ptr<Operation> make_resample(const Geometry& geometry, Interpolation interpolation,
                                         double fill) {
  return std::make_unique<Resample>(geometry, interpolation, fill);
}

}  // namespace fovea::warp
