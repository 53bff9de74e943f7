// A lane is one sample of a row. Rows are copied, as keys and with their border, into a ring.
#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "kernels/core/prefetch.hpp"
#include "kernels/median/median.hpp"
#include "kernels/median/median_cpu.hpp"

#define FOVEA_SIMD_FILE "kernels/median/median_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using Kind = NetworkStep::Kind;
template <typename Key>
using KeyTag = hn::CappedTag<Key, kRowAlignmentPixels / sizeof(Key)>;
template <typename Key>
using Keys = hn::Vec<KeyTag<Key>>;

constexpr std::uint32_t kSignBit = 1U << 31;
constexpr std::int32_t kInfinityBits = 0x7f800000;

template <typename Key>
HWY_INLINE Keys<Key> load_keys(const Key* from) {
  const KeyTag<Key> d;
  const Keys<Key> bits = hn::Load(d, from);
  if constexpr (sizeof(Key) == sizeof(float)) {
    const hn::RebindToSigned<KeyTag<Key>> ints;
    const auto sign_bit = hn::Set(d, kSignBit);
    const auto negative = hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(ints, bits)));
    const auto magnitude = hn::BitCast(ints, hn::AndNot(sign_bit, bits));
    const auto is_nan = hn::VecFromMask(ints, hn::Gt(magnitude, hn::Set(ints, kInfinityBits)));
    return hn::Or(hn::Xor(bits, hn::Or(negative, sign_bit)), hn::BitCast(d, is_nan));
  }
  return bits;
}

template <typename Key>
HWY_INLINE void store_keys(Keys<Key> keys, Key* to) {
  const KeyTag<Key> d;
  if constexpr (sizeof(Key) == sizeof(float)) {
    const hn::RebindToSigned<KeyTag<Key>> ints;
    const auto positive = hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(ints, keys)));
    keys = hn::Xor(keys, hn::Or(hn::Not(positive), hn::Set(d, kSignBit)));
  }
  hn::Store(keys, d, to);
}

// A row of tiles across the image.
template <typename Key>
struct Band {
  // Each begins with the left border.
  std::array<const Key*, kMedianTileRows + kMaxMedianSize - 1> in;
  // Rows below the image lead to a spare one.
  std::array<Key*, kMedianTileRows> out;
  std::array<const Key*, kMedianTileRows> next_in;
  std::size_t channels;
  std::size_t samples;
};

template <int Size, std::size_t Index, typename Key, typename Slots>
HWY_INLINE void run_step(const Band<Key>& band, std::size_t x, std::size_t channels, Slots& slots) {
  constexpr NetworkStep kStep = kCompiledNetwork<Size>.steps[Index];
  if constexpr (kStep.kind == Kind::load) {
    slots[kStep.low] = hn::LoadU(KeyTag<Key>(), band.in[kStep.a] + x + kStep.b * channels);
  } else if constexpr (kStep.kind == Kind::store) {
    prefetch(band.next_in[kStep.b] + x);
    prefetch(band.out[kStep.b] + x + kMedianPrefetchBytes / sizeof(Key));
    store_keys(slots[kStep.a], band.out[kStep.b] + x);
  } else {
    const Keys<Key> a = slots[kStep.a];
    const Keys<Key> b = slots[kStep.b];
    if constexpr (kStep.low != NetworkStep::kUnused) slots[kStep.low] = hn::Min(a, b);
    if constexpr (kStep.high != NetworkStep::kUnused) slots[kStep.high] = hn::Max(a, b);
  }
}

// The slots are registers.
template <int Size, typename Key, std::size_t... Index>
HWY_NOINLINE void run_compiled(const Band<Key>& band, std::index_sequence<Index...> /*steps*/) {
  const std::size_t channels = band.channels;
  for (std::size_t x = 0; x < band.samples; x += hn::Lanes(KeyTag<Key>())) {
    Keys<Key> slots[kCompiledNetwork<Size>.slots];  // NOLINT(modernize-avoid-c-arrays)
    // Not a fold expression, which Clang limits to 256 terms.
    static_cast<void>(
        std::initializer_list<int>{(run_step<Size, Index>(band, x, channels, slots), 0)...});
  }
}

template <int Size, typename Key>
void run_compiled(const Band<Key>& band) {
  run_compiled<Size>(band, std::make_index_sequence<kCompiledNetwork<Size>.steps.size()>());
}

// The slots are in memory, and several vectors wide, which spreads the cost of reading a step.
// There is a spare one before the first, for results that are unused.
template <typename Key>
HWY_NOINLINE void run_interpreted(const Band<Key>& band, const MedianNetwork& network, Key* slots) {
  constexpr std::ptrdiff_t kSlotKeys = kMedianSlotBytes / sizeof(Key);
  const KeyTag<Key> d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t x = 0; x < band.samples; x += kSlotKeys) {
    for (const NetworkStep step : network.steps) {
      Key* low = slots + step.low * kSlotKeys;
      if (HWY_LIKELY(step.kind == Kind::compare)) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kSlotKeys; i += lanes) {
          const Keys<Key> a = hn::Load(d, slots + step.a * kSlotKeys + i);
          const Keys<Key> b = hn::Load(d, slots + step.b * kSlotKeys + i);
          hn::Store(hn::Min(a, b), d, low + i);
          hn::Store(hn::Max(a, b), d, slots + step.high * kSlotKeys + i);
        }
      } else if (step.kind == Kind::load) {
        const Key* from = band.in[step.a] + x + step.b * band.channels;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kSlotKeys; i += lanes) {
          hn::Store(hn::LoadU(d, from + i), d, low + i);
        }
      } else {
        for (std::size_t i = 0; i < kSlotKeys && x + i < band.samples; i += lanes) {
          store_keys(hn::Load(d, slots + step.a * kSlotKeys + i), band.out[step.b] + x + i);
        }
      }
    }
  }
}

template <typename Key>
void filter_band(const Band<Key>& band, const Median& median, Key* slots) {
#if HWY_TARGET != HWY_SCALAR
  if (median.size == 3) return run_compiled<3>(band);
  if (median.size == 5) return run_compiled<5>(band);
  if (median.size == 7) return run_compiled<7>(band);
#endif
  run_interpreted(band, median.network, slots);
}

template <typename Key>
void copy_with_border(const Key* from, int samples, int channels, int radius, Key* to) {
  const KeyTag<Key> d;
  for (int x = 0; x < samples; x += static_cast<int>(hn::Lanes(d))) {
    hn::Store(load_keys(from + x), d, to + x);
  }
  for (int channel = 0; channel < channels; ++channel) {
    const Key first = to[channel];
    const Key last = to[samples - channels + channel];
    for (int i = 0; i < radius; ++i) {
      to[channel - (i + 1) * channels] = first;
      to[samples + channel + i * channels] = last;
    }
  }
}

template <typename Key>
void filter_strip(const CpuRun& run, const Median& median, int first, int end, std::byte* scratch) {
  const ImageSpec& spec = run.input.spec;
  const MedianWorkspace workspace(spec, median);
  const int channels = info(spec.format).channels;
  const int samples = spec.row_samples();
  const int radius = median.size / 2;
  const auto input_row = [&](int y) {
    return run.input.row<Key>(std::clamp(y, 0, spec.height - 1));
  };
  const auto ring_row = [&](int y) {
    return workspace.row<Key>(scratch, (y + radius - first) % workspace.ring_rows);
  };

  Band<Key> band{{}, {}, {}, static_cast<std::size_t>(channels), static_cast<std::size_t>(samples)};
  int uncopied = first - radius;
  for (int top = first; top < end; top += kMedianTileRows) {
    for (; uncopied < top + kMedianTileRows + radius; ++uncopied) {
      copy_with_border(input_row(uncopied), samples, channels, radius, ring_row(uncopied));
    }
    for (int i = 0; i < workspace.ring_rows; ++i) {
      band.in[i] = ring_row(top - radius + i) - radius * channels;
    }
    for (int i = 0; i < kMedianTileRows; ++i) {
      band.next_in[i] = input_row(uncopied + i);
      band.out[i] = top + i < end ? run.output.row<Key>(top + i)
                                  : workspace.row<Key>(scratch, workspace.ring_rows);
    }
    filter_band(band, median, workspace.slots<Key>(scratch));
  }
}

void median_strip(const CpuRun& run, const Median& median, int first, int end, std::byte* scratch) {
  const int sample_bytes = info(run.input.spec.format).sample_bytes;
  if (sample_bytes == 1) return filter_strip<std::uint8_t>(run, median, first, end, scratch);
  if (sample_bytes == 2) return filter_strip<std::uint16_t>(run, median, first, end, scratch);
  filter_strip<std::uint32_t>(run, median, first, end, scratch);
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(median_strip);

CpuScratch median_scratch(const ImageSpec& spec, const Median& median) {
  return {.worker_bytes = MedianWorkspace(spec, median).bytes()};
}

void median_on_cpu(const CpuRun& run, const Median& median) {
  constexpr int kStripsPerWorker = 4;
  const int height = run.input.spec.height;
  const int strip_rows =
      round_up(divide_up(height, kStripsPerWorker * run.workers.count()), kMedianTileRows);
  const auto filter = HWY_DYNAMIC_DISPATCH(median_strip);
  run.workers.for_each_strip(height, strip_rows, [&](int first, int end, int worker) {
    filter(run, median, first, end, run.scratch<std::byte>(worker));
  });
}

}  // namespace fovea
#endif
