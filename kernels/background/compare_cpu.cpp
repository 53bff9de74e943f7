#include "kernels/background/compare_cpu.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#define FOVEA_SIMD_FILE "kernels/background/compare_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

namespace model = ::fovea::background;
using model::Buffers, model::CellRule, model::PatchSums, model::Settings, model::uint64;
using LevelTag = hn::CappedTag<std::int32_t, CELL_SIDE>;
using LevelVector = hn::Vec<LevelTag>;

template <typename Sample>
using StoredLevel = std::conditional_t<sizeof(Sample) == 1, std::uint16_t, std::int32_t>;

alignas(64) constexpr std::array<std::int32_t, CELL_SIDE> kColumnBits{
    1 << 0, 1 << 1, 1 << 2,  1 << 3,  1 << 4,  1 << 5,  1 << 6,  1 << 7,
    1 << 8, 1 << 9, 1 << 10, 1 << 11, 1 << 12, 1 << 13, 1 << 14, 1 << 15};

template <typename Sample>
HWY_INLINE LevelVector load_frame_levels(const Sample* from, const Settings& settings) {
  const LevelTag d;
  const hn::Rebind<Sample, LevelTag> samples;
  const auto loaded = hn::Load(samples, from);
  if constexpr (std::is_same_v<Sample, float>) {
    const auto scaled = hn::IfThenElseZero(hn::Eq(loaded, loaded),
                                           hn::Mul(loaded, hn::Set(samples, settings.float_scale)));
    return hn::ConvertTo(d, hn::Clamp(scaled, hn::Set(samples, static_cast<float>(settings.lowest)),
                                      hn::Set(samples, static_cast<float>(settings.highest))));
  } else {
    return hn::ShiftLeft<LEVEL_FRACTION_BITS>(hn::PromoteTo(d, loaded));
  }
}

// A level of 32 bits is multiplied in two parts, which gives the same as a product of 64.
template <typename Level>
HWY_INLINE LevelVector load_gained(const Level* from, LevelVector gain) {
  const LevelTag d;
  if constexpr (sizeof(Level) == 2) {
    const auto level = hn::PromoteTo(d, hn::Load(hn::Rebind<Level, LevelTag>(), from));
    const auto product = hn::Add(hn::Mul(level, gain), hn::Set(d, 1 << (GAIN_BITS - 1)));
    return hn::Add(level, hn::ShiftRight<GAIN_BITS>(product));
  } else {
    constexpr int kRestBits = GAIN_BITS - MAX_GAIN_BITS;
    const auto level = hn::Load(d, from);
    const auto high = hn::Mul(hn::ShiftRight<MAX_GAIN_BITS>(level), gain);
    const auto low = hn::Mul(hn::And(level, hn::Set(d, MAX_GAIN - 1)), gain);
    const auto product = hn::Add(high, hn::ShiftRight<MAX_GAIN_BITS>(low));
    return hn::Add(level,
                   hn::ShiftRight<kRestBits>(hn::Add(product, hn::Set(d, 1 << (kRestBits - 1)))));
  }
}

template <typename Level>
HWY_INLINE void store_levels(LevelVector levels, Level* to) {
  if constexpr (sizeof(Level) == 2) {
    const hn::Rebind<Level, LevelTag> narrow;
    hn::Store(hn::DemoteTo(narrow, levels), narrow, to);
  } else {
    hn::Store(levels, LevelTag(), to);
  }
}

// The rows of a patch. Those below the frame repeat its last row of samples.
template <typename Sample>
struct PatchRows {
  std::array<const Sample*, PATCH_ROWS> samples;
  std::array<StoredLevel<Sample>*, PATCH_ROWS> levels;
};

template <typename Sample>
PatchRows<Sample> patch_rows(const Buffers& buffers, int column, int patch_row,
                             const Settings& settings) {
  PatchRows<Sample> rows{};
  for (int row = 0; row < PATCH_ROWS; ++row) {
    const std::ptrdiff_t y = patch_row * PATCH_ROWS + row;
    const auto* in =
        buffers.in + std::min<std::ptrdiff_t>(y, settings.height - 1) * settings.in_stride;
    rows.samples[row] = reinterpret_cast<const Sample*>(in) + column * CELL_SIDE;
    rows.levels[row] = reinterpret_cast<StoredLevel<Sample>*>(buffers.levels) +
                       (y * settings.columns + column) * CELL_SIDE;
  }
  return rows;
}

template <typename Sample>
void adjust_patch(const PatchRows<Sample>& rows, uint64 replaced, uint64 in_frame,
                  const model::Light light, const Settings settings) {
  for (int row = 0; row < PATCH_ROWS; ++row) {
    const auto* samples = reinterpret_cast<const model::uchar*>(rows.samples[row]);
    for (int x = 0; x < CELL_SIDE; ++x, replaced >>= 1, in_frame >>= 1) {
      if ((in_frame & 1) == 0) continue;
      auto& level = rows.levels[row][x];
      level = (replaced & 1) != 0 ? model::frame_level(samples, x, 0, settings)
                                  : model::in_new_light(level, light, settings);
    }
  }
}

// Returns the outliers.
template <typename Sample>
HWY_INLINE uint64 compare_patch(const PatchRows<Sample>& rows, uint64 learning,
                                const CellRule& rule, PatchSums& sums, const Settings& settings) {
  const LevelTag d;
  const auto gain = hn::Set(d, rule.gain);
  const auto threshold = hn::Set(d, rule.threshold);
  const auto rounding = hn::Set(d, 1 << (rule.shift - 1));
  auto differences = hn::Zero(d);
  auto levels = hn::Zero(d);
  uint64 outliers = 0;
  for (int row = 0; row < PATCH_ROWS; ++row) {
    const auto learning_row = hn::Set(d, static_cast<std::int32_t>(learning >> (row * CELL_SIDE)));
    for (std::size_t x = 0; x < CELL_SIDE; x += hn::Lanes(d)) {
      const auto level = hn::Clamp(load_gained(rows.levels[row] + x, gain),
                                   hn::Set(d, settings.lowest), hn::Set(d, settings.highest));
      const auto difference = hn::Sub(load_frame_levels(rows.samples[row] + x, settings), level);
      const auto limited = hn::Clamp(difference, hn::Neg(threshold), threshold);
      std::array<std::uint8_t, sizeof(uint64)> bits{};
      hn::StoreMaskBits(d, hn::Gt(hn::Abs(difference), threshold), bits.data());
      outliers |= static_cast<uint64>(bits[0] | bits[1] << 8) << (row * CELL_SIDE + x);
      const auto learns = hn::TestBit(learning_row, hn::Load(d, &kColumnBits[x]));
      const auto counted = hn::IfThenElseZero(learns, limited);
      differences = hn::Add(differences, counted);
      levels = hn::Add(levels, hn::ShiftRight<LEVEL_SUM_SHIFT(sizeof(Sample))>(level));
      const auto learnt =
          hn::Add(level, hn::ShiftRightSame(hn::Add(counted, rounding), rule.shift));
      store_levels(learnt, rows.levels[row] + x);
    }
  }
  sums.levels = hn::GetLane(hn::SumOfLanes(d, levels));
  sums.differences = hn::GetLane(hn::SumOfLanes(d, differences));
  return outliers;
}

template <typename Sample>
void compare_cells(const Buffers buffers, int row, const Settings settings) {
  const model::Light light = buffers.survey->light;
  for (int column = 0; column < settings.columns; ++column) {
    const int index = row * settings.columns + column;
    const model::Cell cell = buffers.cells_before[index] = buffers.cells[index];
    const CellRule rule = model::cell_rule(cell, index, buffers.scene, buffers.outlines, settings);
    for (int patch_row = row * CELL_PATCHES; patch_row < (row + 1) * CELL_PATCHES; ++patch_row) {
      const int patch = model::patch_index(column, patch_row, settings);
      const auto rows = patch_rows<Sample>(buffers, column, patch_row, settings);
      PatchSums sums{.held = buffers.held[patch]};
      const uint64 in_frame = model::patch_in_frame(column, patch_row, settings);
      const uint64 replaced = model::replaced_pixels(rule, sums.held);
      if (replaced != 0 || !model::is_steady(light)) {
        adjust_patch(rows, replaced, in_frame, light, settings);
      }
      const uint64 learning = settings.frozen != 0 ? 0 : in_frame & ~sums.held;
      buffers.outliers[patch] = compare_patch(rows, learning, rule, sums, settings) & in_frame;
      buffers.patches[patch] = sums;
    }
  }
}

void compare_background(const Buffers& buffers, int row, const Settings& settings) {
  if (settings.sample_bytes == 1) return compare_cells<std::uint8_t>(buffers, row, settings);
  if (settings.sample_bytes == 2) return compare_cells<std::uint16_t>(buffers, row, settings);
  compare_cells<float>(buffers, row, settings);
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(compare_background);

void background::compare_cell_row(const Buffers& buffers, int row, const Settings& settings) {
  HWY_DYNAMIC_DISPATCH(compare_background)(buffers, row, settings);
}

}  // namespace fovea
#endif
