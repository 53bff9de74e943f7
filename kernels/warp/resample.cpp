#include "kernels/warp/resample.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/warp/pixel_size.hpp"
#include "kernels/warp/warp.hpp"

namespace fovea::warp {
namespace {

constexpr int kThreadRows = 4;
// The largest window that the kernel copies to local memory. It holds a tile at any angle.
constexpr int kCopiedWindowSide = 50;
constexpr int kLargestCopiedPixelBytes = 6;
constexpr int kVectorBytes = 16;
// Further ones reach the same banks as these.
constexpr int kDistinctPitches = 8;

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

// The room for a window in local memory.
struct WindowRoom {
  explicit WindowRoom(PixelFormat format) : pixel(pixel_bytes(format)) {}

  // How many turns the banks of local memory need for some rows' loads.
  int bank_turns(const TilePositions& positions, int pitch) const {
    constexpr int kBanks = 32;
    constexpr int kRowsApart = 9;
    int turns = 0;
    for (int row = 0; row < kTileSide; row += kRowsApart) {
      std::array<int, kBanks> words_in_bank{};
      std::uint32_t previous = ~0U;
      for (const auto [x, y] : std::span(positions).subspan(row * kTileSide, kTileSide)) {
        const std::uint32_t word = ((y >> kFittedBits) * pitch + (x >> kFittedBits) * pixel) / 4;
        if (std::exchange(previous, word) != word) ++words_in_bank[word % kBanks];
      }
      turns += std::ranges::max(words_in_bank);
    }
    return turns;
  }

  // For any one pitch, some angle leads a row's pixels into few banks. So each tile has its own.
  int best_pitch(const Tile& tile) const {
    const int needed = divide_up((tile.left * pixel & 15) + tile.width * pixel, kVectorBytes);
    if (tile.kind != TileKind::fitted || needed > row_vectors || tile.height > kCopiedWindowSide) {
      return 0;
    }
    TilePositions positions;
    evaluate(tile, positions);
    int best = 0;
    int fewest_turns = std::numeric_limits<int>::max();
    const int widest = std::min(vectors / tile.height, needed + kDistinctPitches - 1);
    for (int pitch = needed * kVectorBytes; pitch <= widest * kVectorBytes; pitch += kVectorBytes) {
      const int turns = bank_turns(positions, pitch);
      if (turns >= fewest_turns) continue;
      fewest_turns = turns;
      best = pitch;
    }
    return best;
  }

  int pixel;  // In bytes.
  // A window's row may begin anywhere in a vector.
  int row_vectors = divide_up(kCopiedWindowSide * pixel + kVectorBytes - 1, kVectorBytes);
  // That of the largest pixels would not fit every device.
  int vectors = pixel <= kLargestCopiedPixelBytes ? kCopiedWindowSide * (row_vectors + 1) : 0;
};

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
    const WindowRoom room(format.format);
    const GpuProgram program{{"warp/pixels.cl", "warp/resample.cl"},
                             {{"CHANNELS", std::to_string(format.channels)},
                              {"SAMPLE_BYTES", std::to_string(format.sample_bytes)},
                              {"NEAREST", is_nearest ? "1" : "0"},
                              {"TILE_SIDE", std::to_string(kTileSide)},
                              {"THREAD_ROWS", std::to_string(kThreadRows)},
                              {"WINDOW_SIDE", std::to_string(kCopiedWindowSide)},
                              {"WINDOW_ROW_VECTORS", std::to_string(room.row_vectors)},
                              {"WINDOW_VECTORS", std::to_string(room.vectors)},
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
    std::vector<Tile> tiles = map.tiles;
    for (Tile& tile : tiles) tile.pitch = room.best_pitch(tile);
    GpuRecipe recipe;
    const GpuLaunch launch{program,
                           "resample",
                           {map.columns, map.rows, 1},
                           {kTileSide, kThreadRows},
                           {kInputImage, kOutputImage, frame, add_constants(recipe, tiles),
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
