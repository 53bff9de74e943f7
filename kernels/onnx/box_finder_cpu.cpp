#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>

#include "kernels/onnx/box_finder.hpp"

#define FOVEA_SIMD_FILE "kernels/onnx/box_finder_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN

// The largest of `planes` elements that lie `step` apart, for each of `count` neighbours. As signed
// integers, the bits of positive floats of either width have the floats' order.
template <typename Bits>
void largest_bits(const Bits* first, int count, int planes, std::size_t step, Bits* largest) {
  const hn::ScalableTag<Bits> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  std::fill_n(largest, count, 0);
  for (const Bits* plane = first; planes > 0; --planes, plane += step) {
    int at = 0;
    for (; at + lanes <= count; at += lanes) {
      hn::StoreU(hn::Max(hn::LoadU(d, largest + at), hn::LoadU(d, plane + at)), d, largest + at);
    }
    for (; at < count; ++at) largest[at] = std::max(largest[at], plane[at]);
  }
}

// For a block of candidates in a format with a plane for each class.
void largest_scores(const std::byte* tensor, const onnx::boxes::BoxFormat& format, int first,
                    int count, std::byte* largest) {
  const std::size_t step = format.channel_step;
  const auto run = [&](auto* bits) {
    using Bits = std::remove_pointer_t<decltype(bits)>;
    const Bits* scores = reinterpret_cast<const Bits*>(tensor) + format.first_class * step;
    largest_bits(scores + first, count, format.classes, step, bits);
  };
  if (format.is_float16 != 0) return run(reinterpret_cast<std::int16_t*>(largest));
  run(reinterpret_cast<std::int32_t*>(largest));
}

FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(largest_scores);

namespace onnx::boxes {
namespace {

constexpr int kBlock = 2048;  // Candidates.

std::span<Box> list_candidates(const std::byte* bytes, const BoxFormat& format, float score_min,
                               Box* listed) {
  const auto* tensor = reinterpret_cast<const uchar*>(bytes);
  const bool is_v8 = format.kind == BOXES_V8;
  const bool has_planes = is_v8 && format.candidate_step == 1;
  alignas(float) std::array<std::byte, kBlock * sizeof(float)> largest;
  const auto* largest_tensor = reinterpret_cast<const uchar*>(largest.data());
  std::size_t count = 0;
  for (int first = 0; first < format.candidates; first += kBlock) {
    const int size = std::min(kBlock, format.candidates - first);
    if (has_planes) {
      HWY_DYNAMIC_DISPATCH(largest_scores)(bytes, format, first, size, largest.data());
    }
    for (int candidate = first; candidate < first + size; ++candidate) {
      if (has_planes && channel_of(largest_tensor, format, candidate - first, 0) <= score_min) {
        continue;
      }
      const float objectness = objectness_of(tensor, format, candidate);
      if (!is_v8 && !(objectness > score_min)) continue;
      const BestClass best = best_class(tensor, format, candidate, 0, 1);
      const Box box = decode_box(tensor, format, candidate, objectness, best, score_min);
      if (box.score > 0) listed[count++] = box;
    }
  }
  return {listed, count};
}

}  // namespace

FoundBoxes find_boxes(const std::byte* tensor, const BoxFormat& format, const BoxLimits& limits,
                      Box* scratch) {
  const std::span<Box> listed = list_candidates(tensor, format, limits.score_min, scratch);
  std::ranges::sort(listed, std::greater(), [](const Box& box) { return rank_key(box); });
  const std::size_t total = std::min<std::size_t>(listed.size(), MAX_CANDIDATES);
  std::span<Box> kept = listed.first(0);
  for (const Box box : listed.first(total)) {
    const auto suppresses = [&](const Box& better) {
      return is_duplicate(better, box, limits.iou_max);
    };
    if (std::ranges::any_of(kept, suppresses)) continue;
    if (std::ssize(kept) == limits.max_boxes) return {kept, true};
    kept = listed.first(kept.size() + 1);
    kept.back() = box;
  }
  return {kept, listed.size() > total};
}

}  // namespace onnx::boxes
}  // namespace fovea
#endif
