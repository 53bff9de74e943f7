#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/core/prefetch.hpp"
#include "kernels/core/row_streams.hpp"
#include "kernels/warp/pixel_size.hpp"
#include "kernels/warp/reorient.hpp"

#define FOVEA_SIMD_FILE "kernels/warp/reorient_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

// A rectangle of the output, and the steps through the input that go with its rows and columns.
struct Walk {
  const std::uint8_t* in;
  std::ptrdiff_t across;
  std::ptrdiff_t down;
  std::uint8_t* out;
  std::ptrdiff_t out_stride;
  int width;
  int height;
};

template <int kPixelBytes>
void move_one_by_one(const Walk& walk, int first_x, int first_y) {
  for (int y = first_y; y < walk.height; ++y) {
    for (int x = first_x; x < walk.width; ++x) {
      std::memcpy(walk.out + y * walk.out_stride + std::ptrdiff_t{x} * kPixelBytes,
                  walk.in + y * walk.down + x * walk.across, kPixelBytes);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
constexpr int kBlockBytes = 16;
using BlockTag = hn::Full128<std::uint8_t>;
using Block = hn::Vec<BlockTag>;

// Moves pixels from `kFrom` bytes apart to `kTo` bytes apart. With a negative `kFrom`, it takes
// them from the end of the block.
template <int kFrom, int kTo>
HWY_INLINE Block move_pixels(Block pixels) {
  static constexpr auto kSources = [] {
    std::array<std::uint8_t, kBlockBytes> sources{};
    for (int i = 0; i < kBlockBytes; ++i) {
      const int first = kFrom > 0 ? 0 : kBlockBytes + kFrom;
      sources[i] = std::clamp(first + i / kTo * kFrom + i % kTo, 0, kBlockBytes - 1);
    }
    return sources;
  }();
  if constexpr (kFrom == kTo) return pixels;
  return hn::TableLookupBytes(pixels, hn::LoadU(BlockTag(), kSources.data()));
}

template <typename Lane>
HWY_INLINE void interleave(Block first, Block second, Block& lower, Block& upper) {
  const hn::Full128<Lane> d;
  const auto a = hn::BitCast(d, first);
  const auto b = hn::BitCast(d, second);
  lower = hn::BitCast(BlockTag(), hn::InterleaveLower(d, a, b));
  upper = hn::BitCast(BlockTag(), hn::InterleaveUpper(d, a, b));
}

// A square of pixels in vectors: each round of interleaving moves one bit from row to column.
template <int kPixelBytes>
struct Square {
  using Lane = hwy::UnsignedFromSize<kPixelBytes == 3 ? 4 : kPixelBytes == 6 ? 8 : kPixelBytes>;
  static constexpr int kLaneBytes = sizeof(Lane);
  static constexpr int kSide = kBlockBytes / kLaneBytes;

  static HWY_INLINE void transpose(const std::uint8_t* in, std::ptrdiff_t in_step,
                                   std::uint8_t* out, std::ptrdiff_t out_step) {
    std::array<Block, kSide> rows;
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      rows[i] = move_pixels<kPixelBytes, kLaneBytes>(hn::LoadU(BlockTag(), in + i * in_step));
    }
#pragma GCC unroll 4
    for (int round = 1; round < kSide; round *= 2) {
      const std::array<Block, kSide> before = rows;
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        interleave<Lane>(before[i], before[i + kSide / 2], rows[2 * i], rows[2 * i + 1]);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      const Block packed = move_pixels<kLaneBytes, kPixelBytes>(rows[i]);
      hwy::CopyBytes<kSide * kPixelBytes>(&packed, out + i * out_step);
    }
  }
};
#endif

constexpr int kTileSide = warp::kTransposedSide;

// No prefetcher follows so many rows, so a tile asks for the next one's, a few at a time.
template <int kPixelBytes>
HWY_INLINE void prefetch_next_tile(const Walk& tile, int first, int count) {
  constexpr std::ptrdiff_t kBytes = std::ptrdiff_t{kTileSide} * kPixelBytes;
  const std::uint8_t* lowest = tile.down > 0 ? tile.in : tile.in + kPixelBytes - kBytes;
  for (std::ptrdiff_t i = first; i < first + count; ++i) {
    prefetch(lowest + (kTileSide + i) * tile.across, kBytes);
    prefetch(lowest + (kTileSide + i) * tile.across + kBytes - 1);
    prefetch(tile.out + i * tile.out_stride + kBytes, kBytes);
  }
}

template <int kPixelBytes>
void transpose_tile(const Walk walk) {
  int done_width = 0;
  int done_height = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kPixelBytes < kBlockBytes / 2) {
    constexpr int kSide = Square<kPixelBytes>::kSide;
    done_width = walk.width / kSide * kSide;
    done_height = walk.height / kSide * kSide;
    // A vector is read from its lowest address, which is the last row's if the walk goes back.
    const int lowest = walk.down > 0 ? 0 : kSide - 1;
    const std::ptrdiff_t out_step = walk.down > 0 ? walk.out_stride : -walk.out_stride;
    for (int y = 0; y < done_height; y += kSide) {
      prefetch_next_tile<kPixelBytes>(walk, y, kSide);
      const std::uint8_t* in = walk.in + (y + lowest) * walk.down;
      std::uint8_t* out = walk.out + (y + lowest) * walk.out_stride;
      for (std::ptrdiff_t x = 0; x < done_width; x += kSide) {
        Square<kPixelBytes>::transpose(in + x * walk.across, walk.across, out + x * kPixelBytes,
                                       out_step);
      }
    }
  }
#endif
  move_one_by_one<kPixelBytes>(walk, 0, done_height);
  Walk right = walk;
  right.height = done_height;
  move_one_by_one<kPixelBytes>(right, done_width, 0);
}

void transpose_rows(const CpuRun& run, const warp::Orientation& turn, int first, int end) {
  const int width = run.output.spec.width;
  warp::with_pixel_bytes(run.input.spec.format, [&]<int kPixelBytes>() {
    const std::ptrdiff_t in_x = turn.first_x + first * turn.step_x;
    for (int x = 0; x < width; x += kTileSide) {
      transpose_tile<kPixelBytes>(
          {run.input.row(turn.first_y + x * turn.step_y) + in_x * kPixelBytes,
           turn.step_y * static_cast<std::ptrdiff_t>(run.input.stride[0]),
           std::ptrdiff_t{turn.step_x} * kPixelBytes,
           run.output.row(first) + std::ptrdiff_t{x} * kPixelBytes,
           static_cast<std::ptrdiff_t>(run.output.stride[0]), std::min(kTileSide, width - x),
           end - first});
    }
  });
}

// Each stream's `in` is the pixel that becomes its row's first.
template <int kPixelBytes>
void mirror(const RowStreams streams, int width, std::ptrdiff_t in_stride) {
  int x = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr int kPixels = kBlockBytes / kPixelBytes;
  constexpr int kBlocksPerLine = 4;
  const std::ptrdiff_t row_bytes = std::ptrdiff_t{width} * kPixelBytes;
  // A store may run on into the next pixel, so the last is left to the loop below.
  constexpr int kSpare = kBlockBytes % kPixelBytes == 0 ? 0 : 1;
  for (; x + kBlocksPerLine * kPixels + kSpare <= width; x += kBlocksPerLine * kPixels) {
    const std::ptrdiff_t byte = std::ptrdiff_t{x} * kPixelBytes;
#pragma GCC unroll 4
    for (const RowStream& row : streams) {
      prefetch(row.in + in_stride - byte);
      prefetch(row.out + row_bytes + byte);
#pragma GCC unroll 4
      for (std::ptrdiff_t block = 0; block < kBlocksPerLine; ++block) {
        const std::ptrdiff_t at = byte + block * kPixels * kPixelBytes;
        const Block pixels = hn::LoadU(BlockTag(), row.in + kPixelBytes - at - kBlockBytes);
        hn::StoreU(move_pixels<-kPixelBytes, kPixelBytes>(pixels), BlockTag(), row.out + at);
      }
    }
  }
#endif
  for (const RowStream& row : streams) {
    move_one_by_one<kPixelBytes>({row.in, -kPixelBytes, in_stride, row.out, 0, width, 1}, x, 0);
  }
}

void mirror_rows(const RowStreams& streams, const ImageSpec& spec, std::ptrdiff_t in_stride) {
  warp::with_pixel_bytes(
      spec.format, [&]<int kPixelBytes>() { mirror<kPixelBytes>(streams, spec.width, in_stride); });
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(transpose_rows);
HWY_EXPORT(mirror_rows);

void warp::reorient_on_cpu(const CpuRun& run, const Orientation& turn) {
  const ImageSpec& spec = run.output.spec;
  if (turn.transposes != 0) {
    return run.workers.for_each_strip(spec.height, kTransposedSide, [&](int first, int end, int) {
      HWY_DYNAMIC_DISPATCH(transpose_rows)(run, turn, first, end);
    });
  }
  const std::ptrdiff_t in_stride = turn.step_y * static_cast<std::ptrdiff_t>(run.input.stride[0]);
  const std::uint8_t* first_pixel =
      run.input.row(turn.first_y) + std::ptrdiff_t{turn.first_x} * pixel_bytes(spec.format);
  if (turn.step_x > 0) {
    constexpr int kStripRows = 64;
    const std::size_t bytes = spec.row_bytes();
    return run.workers.for_each_strip(spec.height, kStripRows, [&](int first, int end, int) {
      for (int i = 0; i < end - first; ++i) {
        // The input is read in the order of its addresses.
        const int y = in_stride > 0 ? first + i : end - 1 - i;
        std::memcpy(run.output.row(y), first_pixel + y * in_stride, bytes);
      }
    });
  }
  for_each_row_streams(run.workers, run.output, run.output, [&](RowStreams streams) {
    for (RowStream& row : streams) {
      const auto y = (row.out - run.output.row(0)) / std::ptrdiff_t(run.output.stride[0]);
      row.in = first_pixel + y * in_stride;
    }
    HWY_DYNAMIC_DISPATCH(mirror_rows)(streams, spec, in_stride);
  });
}

}  // namespace fovea
#endif
