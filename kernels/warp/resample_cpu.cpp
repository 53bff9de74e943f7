// A tile goes through three loops: its positions, the pixels around those, and their blends. The
// second is plain loads and stores, which beat every processor's gather instructions.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/core/prefetch.hpp"
#include "kernels/warp/resample.hpp"
#include "kernels/warp/tile_scratch.hpp"

#define FOVEA_SIMD_FILE "kernels/warp/resample_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/warp/blend_lanes.hpp"

FOVEA_SIMD_BEGIN
namespace {

using warp::kFittedBits;
using warp::kTilePixels;
using warp::kTileSide;
using warp::Tile;
using warp::TileKind;
using warp::TileScratch;

using Words = hn::CappedTag<std::uint32_t, kTileSide>;
constexpr int kWordBits = 32;

// Calls visit(index, x, y) with the positions of each vector of a fitted tile's pixels.
template <typename Visit>
HWY_INLINE void walk(const Tile& tile, const Visit& visit) {
  const Words d;
  const hn::Rebind<float, Words> floats;
  for (std::size_t left = 0; left < kTileSide; left += hn::Lanes(d)) {
    const auto column = hn::Iota(floats, static_cast<float>(left));
    std::array<hn::Vec<Words>, 8> sums;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const auto term = [&](int power) { return hn::Set(floats, tile.differences[i][power]); };
      const auto value = ((term(3) * column + term(2)) * column + term(1)) * column + term(0);
      sums[i] = hn::BitCast(d, hn::NearestInt(value));
    }
    for (std::size_t index = left; index < kTilePixels; index += kTileSide) {
      visit(index, sums[0], sums[4]);
#pragma GCC unroll 3
      for (int order = 0; order < 3; ++order) {
        sums[order] += sums[order + 1];
        sums[4 + order] += sums[4 + order + 1];
      }
    }
  }
}

// Makes tiles of one format, on one thread.
template <typename Sample, int kChannels>
class TileMaker {
 public:
  TileMaker(const CpuRun& run, const warp::Resampling& resampling, int worker)
      : in_(run.input),
        out_(run.output),
        map_(resampling.map),
        is_nearest_(resampling.interpolation == warp::Interpolation::nearest),
        scratch_(*run.scratch<TileScratch>(worker)) {
    std::ranges::fill(scratch_.fill, resampling.fill_word);
  }

  void make_row_of_tiles(int row) {
    const int top = row * kTileSide;
    const int height = std::min(kTileSide, out_.spec.height - top);
    for (int column = 0; column < map_.columns; ++column) {
      const Tile* tile = &map_.tiles[row * map_.columns + column];
      std::uint8_t* to = out_.row(top) + column * kRowBytes;
      if (tile->kind != TileKind::outside) locate(*tile);
      const Tile* next = column + 1 < map_.columns ? tile + 1 : nullptr;
      for (int y = 0; y < height; ++y, to += out_.stride[0]) {
        if (next != nullptr) prefetch_rows(*next, y);
        prefetch(to + 2 * kRowBytes, kRowBytes);
        make_row(*tile, y, to);
      }
    }
  }

 private:
  static constexpr int kPixelBytes = sizeof(Sample) * kChannels;
  static constexpr std::size_t kRowBytes = std::size_t{kTileSide} * kPixelBytes;
  // A pixel and the one to its right are moved with one load.
  static constexpr std::size_t kPairBytes = std::bit_ceil(2U * kPixelBytes);

  bool is_inside(int left, int top, int width, int height) const {
    return left >= 0 && top >= 0 && left + width <= in_.spec.width &&
           top + height <= in_.spec.height;
  }

  // No prefetcher follows so many rows. Each of a tile's rows asks for some of the next window.
  HWY_INLINE void prefetch_rows(const Tile& tile, int first) const {
    const int end = std::min(tile.top + tile.height, in_.spec.height);
    for (int y = std::max(tile.top, 0) + first; y < end; y += kTileSide) {
      const std::uint8_t* from = in_.row(y) + std::ptrdiff_t{tile.left} * kPixelBytes;
      const std::size_t bytes = static_cast<std::size_t>(tile.width) * kPixelBytes;
      prefetch(from, bytes);
      prefetch(from + bytes - 1);
    }
  }

  // With the fill level wherever the rectangle lies outside the input.
  void copy_rectangle(int left, int top, int width, int height, std::uint8_t* to,
                      std::size_t pitch) const {
    const std::ptrdiff_t first = std::clamp(left, 0, in_.spec.width);
    const std::ptrdiff_t end = std::clamp(left + width, 0, in_.spec.width);
    for (int y = top; y < top + height; ++y, to += pitch) {
      std::memcpy(to, scratch_.fill.data(), static_cast<std::size_t>(width) * kPixelBytes);
      if (y < 0 || y >= in_.spec.height || first == end) continue;
      std::memcpy(to + (first - left) * kPixelBytes, in_.row(y) + first * kPixelBytes,
                  (end - first) * kPixelBytes);
    }
  }

  // Fills the scratch's fractions and pairs.
  void locate(const Tile& tile) {
    if (tile.kind == TileKind::listed) return locate_listed(tile);
    if (is_inside(tile.left, tile.top, tile.width, tile.height)) {
      return locate_in(tile, in_.row(tile.top) + std::ptrdiff_t{tile.left} * kPixelBytes,
                       in_.stride[0]);
    }
    const std::size_t pitch = static_cast<std::size_t>(tile.width) * kPixelBytes;
    copy_rectangle(tile.left, tile.top, tile.width, tile.height, scratch_.window.data(), pitch);
    locate_in(tile, scratch_.window.data(), pitch);
  }

  void locate_in(const Tile& tile, const std::uint8_t* window, std::size_t pitch) {
    const Words d;
    TileScratch& scratch = scratch_;
    const auto down = hn::Set(d, static_cast<std::uint32_t>(pitch));
    walk(tile, [&](std::size_t index, auto x, auto y) HWY_ATTR {
      const auto across = hn::ShiftRight<kFittedBits>(x);
      const auto offset = hn::ShiftRight<kFittedBits>(y) * down +
                          (kPixelBytes == 1 ? across : across * hn::Set(d, kPixelBytes));
      hn::Store(offset, d, &scratch.offsets[index]);
      store_fractions<Sample>(d, hn::ShiftLeft<kWordBits - kFittedBits>(x),
                              hn::ShiftLeft<kWordBits - kFittedBits>(y), scratch, index);
    });
    if (is_nearest_) return gather<false>(window, window, scratch);
    gather<true>(window, window + pitch, scratch);
  }

  template <bool kBothRows>
  static HWY_NOINLINE void gather(const std::uint8_t* top, const std::uint8_t* bottom,
                                  TileScratch& scratch) {
    constexpr std::size_t kRun = 4;
    for (std::size_t first = 0; first < kTilePixels; first += kRun) {
      std::array<std::size_t, kRun> offsets;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kRun; ++i) offsets[i] = scratch.offsets[first + i];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kRun; ++i) {
        std::memcpy(&scratch.tops[(first + i) * kPairBytes], top + offsets[i], kPairBytes);
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; kBothRows && i < kRun; ++i) {
        std::memcpy(&scratch.bottoms[(first + i) * kPairBytes], bottom + offsets[i], kPairBytes);
      }
    }
  }

  void locate_listed(const Tile& tile) {
    constexpr int kBits = warp::kListedBits;
    const warp::FixedPoint* positions = &map_.listed[tile.first_listed];
    const Words d;
    for (std::size_t index = 0; index < kTilePixels; index += hn::Lanes(d)) {
      hn::Vec<Words> x;
      hn::Vec<Words> y;
      hn::LoadInterleaved2(d, &positions[index].x, x, y);
      store_fractions<Sample>(d, hn::ShiftLeft<kWordBits - kBits>(x),
                              hn::ShiftLeft<kWordBits - kBits>(y), scratch_, index);
    }
    for (std::size_t index = 0; index < kTilePixels; ++index) {
      const int x = tile.left + static_cast<int>(positions[index].x >> kBits);
      const int y = tile.top + static_cast<int>(positions[index].y >> kBits);
      std::uint8_t* top = &scratch_.tops[index * kPairBytes];
      std::uint8_t* bottom = &scratch_.bottoms[index * kPairBytes];
      if (is_inside(x, y, 2, 2)) {
        const std::uint8_t* from = in_.row(y) + std::ptrdiff_t{x} * kPixelBytes;
        std::memcpy(top, from, kPairBytes);
        std::memcpy(bottom, from + in_.stride[0], kPairBytes);
      } else {
        copy_rectangle(x, y, 2, 1, top, 0);
        copy_rectangle(x, y + 1, 2, 1, bottom, 0);
      }
    }
  }

  HWY_INLINE void make_row(const Tile& tile, int y, std::uint8_t* to) const {
    const std::size_t first = static_cast<std::size_t>(y) * kTileSide;
    if (tile.kind == TileKind::outside) {
      std::memcpy(to, scratch_.fill.data(), kRowBytes);
    } else if (is_nearest_) {
#pragma GCC unroll 4
      for (std::size_t x = 0; x < kTileSide; ++x) {
        std::memcpy(to + x * kPixelBytes, &scratch_.tops[(first + x) * kPairBytes], kPixelBytes);
      }
    } else {
      blend_row<Sample, kChannels>(scratch_, first, reinterpret_cast<Sample*>(to));
    }
  }

  const ConstImageView in_;
  const ImageView out_;
  const warp::TileMap& map_;
  const bool is_nearest_;
  TileScratch& scratch_;
};

void resample_row_of_tiles(const CpuRun& run, const warp::Resampling& resampling, int row,
                           int worker) {
  const int channels = info(run.input.spec.format).channels;
  with_sample_type(run.input.spec.format, [&]<typename Sample>(Sample) {
    if (channels == 1) return TileMaker<Sample, 1>(run, resampling, worker).make_row_of_tiles(row);
    if (channels == 3) return TileMaker<Sample, 3>(run, resampling, worker).make_row_of_tiles(row);
    TileMaker<std::uint8_t, 4>(run, resampling, worker).make_row_of_tiles(row);
  });
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(resample_row_of_tiles);

CpuScratch warp::resample_scratch() { return {.worker_bytes = sizeof(TileScratch)}; }

void warp::resample_on_cpu(const CpuRun& run, const Resampling& resampling) {
  run.workers.for_each(resampling.map.rows, [&](int row, int worker) {
    HWY_DYNAMIC_DISPATCH(resample_row_of_tiles)(run, resampling, row, worker);
  });
}

}  // namespace fovea
#endif
