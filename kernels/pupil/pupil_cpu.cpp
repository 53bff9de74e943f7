// The CPU runs the GPU's own functions in loops, which the compiler vectorises for each target.

#include <algorithm>

#include "kernels/pupil/frame_view.hpp"

#define FOVEA_SIMD_FILE "kernels/pupil/pupil_cpu.cpp"
#include "kernels/core/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::dialect::pupil_on_cpu::HWY_NAMESPACE {
namespace {

#include "kernels/pupil/pixels.cl"
// The rest need pixels.cl.
#include "kernels/pupil/glints.cl"
#include "kernels/pupil/rays.cl"
#include "kernels/pupil/seeds.cl"

using pupil::SearchLayout;

constexpr int kStripRows = 32;

// The atlases in the shared scratch.
enum Atlas : std::uint8_t { kShrunk, kEroded, kImage, kUnitX, kUnitY, kStrength, kScores };
constexpr int kAtlases = kScores + RINGS;

float* atlas(const SearchLayout& layout, const CpuRun& run, int which) {
  return run.shared<float>() + static_cast<std::size_t>(which) * layout.pyramid.floats;
}

// Calls body(index of the row's first pixel, y, worker) for a level and a margin around it.
template <typename Body>
void for_each_row(const CpuRun& run, const Pyramid& pyramid, const Level& level, int margin,
                  const Body& body) {
  run.workers.for_each_strip(level.height + 2 * margin, kStripRows,
                             [&](int first, int end, int worker) {
                               for (int y = first - margin; y < end - margin; ++y) {
                                 body(level.origin + y * pyramid.stride - margin, y, worker);
                               }
                             });
}

template <int kBytes>
void shrink_row(const SearchLayout& layout, const ConstImageView& frame, int y,
                float* RESTRICT columns, float* RESTRICT to) {
  const Pyramid& pyramid = layout.pyramid;
  const int width = pyramid.levels[0].width;
  const int shrink = pyramid.shrink;
  const int top = pyramid.top + clamp(y, 0, pyramid.levels[0].height - 1) * shrink;
  std::fill_n(columns, width * shrink, 0.F);
  for (int j = 0; j < shrink; ++j) {
    const uchar* RESTRICT row = frame.row(top + j) + pyramid.left * kBytes;
    for (int x = 0; x < width * shrink; ++x) columns[x] += read_sample(row, x, kBytes);
  }
  const float scale = layout.sign / static_cast<float>(shrink * shrink);
  float* inside = to + LEVEL_MARGIN;
  std::fill_n(inside, width, 0.F);
  for (int i = 0; i < shrink; ++i) {
    for (int x = 0; x < width; ++x) inside[x] += columns[x * shrink + i];
  }
  for (int x = 0; x < width; ++x) inside[x] *= scale;
  std::fill_n(to, LEVEL_MARGIN, inside[0]);
  std::fill_n(inside + width, LEVEL_MARGIN, inside[width - 1]);
}

template <bool kLowest>
[[gnu::noinline]] void extremes_row(const float* RESTRICT from, int stride, int count,
                                    float* RESTRICT to) {
  for (int x = 0; x < count; ++x) to[x] = extreme_around(from + x, stride, kLowest);
}

[[gnu::noinline]] void gradient_row(const float* RESTRICT image, int stride, int count,
                                    float* RESTRICT unit_x, float* RESTRICT unit_y,
                                    float* RESTRICT strength) {
  for (int x = 0; x < count; ++x)
    store_gradient(image + x, stride, unit_x + x, unit_y + x, strength + x);
}

template <int kRing>
[[gnu::noinline]] void symmetry_row(const float* RESTRICT unit_x, const float* RESTRICT unit_y,
                                    const float* RESTRICT strength, int stride, int count,
                                    float* RESTRICT scores) {
  for (int x = 0; x < count; ++x)
    scores[x] = symmetry(unit_x + x, unit_y + x, strength + x, stride, kRing);
}

void make_pyramid(const SearchLayout& layout, const CpuRun& run) {
  const Pyramid& pyramid = layout.pyramid;
  const Level& base = pyramid.levels[0];
  float* shrunk = atlas(layout, run, kShrunk);
  float* eroded = atlas(layout, run, kEroded);
  float* image = atlas(layout, run, kImage);
  const int bytes = info(layout.input.format).sample_bytes;
  const auto shrink = bytes == 1 ? shrink_row<1> : bytes == 2 ? shrink_row<2> : shrink_row<4>;
  for_each_row(run, pyramid, base, LEVEL_MARGIN, [&](int row, int y, int worker) {
    shrink(layout, run.input, y, run.scratch<float>(worker), shrunk + row);
  });
  constexpr int kErodedMargin = 1 + OPENING_REACH;
  for_each_row(run, pyramid, base, kErodedMargin, [&](int row, int, int) {
    extremes_row<true>(shrunk + row, pyramid.stride, base.width + 2 * kErodedMargin, eroded + row);
  });
  for_each_row(run, pyramid, base, 1, [&](int row, int, int) {
    extremes_row<false>(eroded + row, pyramid.stride, base.width + 2, image + row);
  });
  for (int index = 1; index < pyramid.level_count; ++index) {
    const Level& level = pyramid.levels[index];
    const float* finer = image + pyramid.levels[index - 1].origin;
    for_each_row(run, pyramid, level, 1, [&](int row, int y, int) {
      for (int x = -1; x <= level.width; ++x)
        image[row + 1 + x] = halve(finer, pyramid.stride, level, x, y);
    });
  }
}

void score_level(const SearchLayout& layout, const CpuRun& run, int index) {
  const Pyramid& pyramid = layout.pyramid;
  const Level& level = pyramid.levels[index];
  const auto at = [&](int which, int row) { return atlas(layout, run, which) + row; };
  for_each_row(run, pyramid, level, 0, [&](int row, int, int) {
    gradient_row(at(kImage, row), pyramid.stride, level.width, at(kUnitX, row), at(kUnitY, row),
                 at(kStrength, row));
  });
  for_each_row(run, pyramid, level, 0, [&](int row, int, int) {
    for (int ring = 0; ring < RINGS; ++ring) {
      (ring == 0 ? symmetry_row<0> : symmetry_row<1>)(at(kUnitX, row), at(kUnitY, row),
                                                      at(kStrength, row), pyramid.stride,
                                                      level.width, at(kScores + ring, row));
    }
  });
}

// Peaks come in the GPU's order, and an insertion keeps equals in it, as the GPU's ranking does.
void keep_best_peaks(const SearchLayout& layout, const CpuRun& run, int index, int ring,
                     std::span<Seed> seeds) {
  const Pyramid pyramid = layout.pyramid;
  const float* scores = atlas(layout, run, kScores + ring);
  const float* image = atlas(layout, run, kImage);
  for (int y = 0; y < pyramid.levels[index].tiles_y; ++y) {
    for (int x = 0; x < pyramid.levels[index].tiles_x; ++x) {
      const Seed peak = tile_peak(scores, image, pyramid, index, ring, x, y, seeds.back().score);
      if (peak.score == 0) continue;
      const auto place = std::ranges::upper_bound(seeds, peak.score, std::greater{}, &Seed::score);
      std::copy_backward(place, seeds.end() - 1, seeds.end());
      *place = peak;
    }
  }
}

void find_seeds(const SearchLayout& layout, const CpuRun& run, std::span<Seed> seeds) {
  make_pyramid(layout, run);
  std::ranges::fill(seeds, Seed{});
  for (int index = layout.pyramid.level_count; index-- > 0;) {
    score_level(layout, run, index);
    for (int ring = 0; ring < RINGS; ++ring) keep_best_peaks(layout, run, index, ring, seeds);
  }
}

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, RAY_SAMPLES>;
using Ints = hn::RebindToSigned<Floats>;

// Between the samples at these byte offsets and those after them. At a row's end `across` is 0.
template <int kBytes>
hn::Vec<Floats> read_across(const uchar* pixels, hn::Vec<Ints> offsets, hn::Vec<Floats> across) {
  const auto gather = [&](const uchar* base) {
    return hn::GatherOffset(Ints(), reinterpret_cast<const std::int32_t*>(base), offsets);
  };
  const auto value = [](hn::Vec<Ints> word) {
    if constexpr (kBytes == 4) {
      const auto sample = hn::BitCast(Floats(), word);
      return hn::IfThenElseZero(hn::Le(hn::Abs(sample), hn::Set(Floats(), LARGEST_SAMPLE)), sample);
    } else {
      return hn::ConvertTo(Floats(), hn::And(word, hn::Set(Ints(), (1 << (8 * kBytes)) - 1)));
    }
  };
  const auto word = gather(pixels);
  const auto left = value(word);
  const auto right =
      value(kBytes == 4 ? gather(pixels + kBytes) : hn::ShiftRight<8 * kBytes % 32>(word));
  return hn::Add(left, hn::Mul(across, hn::Sub(right, left)));
}

// As sample_ray() in rays.cl.
template <int kBytes>
void sample_rays(Polar& polar, const Probe& probe, const void* image, const RaySource& source) {
  const auto all = [](float value) { return hn::Set(Floats(), value); };
  const Plane& plane = source.plane;
  const uchar* pixels = static_cast<const uchar*>(image) + plane.offset;
  const auto stride = hn::Set(Ints(), plane.stride);
  const auto last_row = hn::Set(Ints(), (plane.height - 1) * plane.stride);
  const float* directions = pupil::ray_directions().data();
  for (int ray = 0; ray < RAYS; ++ray) {
    const RayPath path = path_of(probe, ray, directions, source);
    uint outside = 0;
    for (int i = 0; i < RAY_SAMPLES; i += static_cast<int>(hn::Lanes(Floats()))) {
      const auto t = hn::Add(all(probe.first), hn::Mul(all(probe.step), hn::Iota(Floats(), i)));
      const auto free_x = hn::Add(all(path.x), hn::Mul(t, all(path.along_x)));
      const auto free_y = hn::Add(all(path.y), hn::Mul(t, all(path.along_y)));
      const auto x = hn::Min(hn::Max(free_x, all(0)), all(static_cast<float>(plane.width - 1)));
      const auto y = hn::Min(hn::Max(free_y, all(0)), all(static_cast<float>(plane.height - 1)));
      const auto left = hn::ConvertTo(Ints(), x);
      const auto top = hn::ConvertTo(Ints(), y);
      const auto across = hn::Sub(x, hn::ConvertTo(Floats(), left));
      const auto column = hn::ShiftLeft<kBytes / 2>(left);
      const auto upper = hn::Mul(top, stride);
      const auto lower = hn::Min(hn::Add(upper, stride), last_row);
      const auto above = read_across<kBytes>(pixels, hn::Add(upper, column), across);
      const auto below = read_across<kBytes>(pixels, hn::Add(lower, column), across);
      const auto down = hn::Mul(hn::Sub(y, hn::ConvertTo(Floats(), top)), hn::Sub(below, above));
      hn::StoreU(hn::Mul(all(source.sign), hn::Add(above, down)), Floats(), &polar.samples[ray][i]);

      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(Floats(), hn::Or(hn::Ne(x, free_x), hn::Ne(y, free_y)), bits.data());
      outside |= static_cast<uint>(std::bit_cast<std::uint64_t>(bits)) << i;
    }
    polar.outside[ray] = outside;
  }
}

void cast_rays(const SearchLayout& layout, const CpuRun& run, const Probe& probe,
               ProbeResult& result) {
  Polar polar;
  if (probe.on_level != 0) {
    sample_rays<4>(polar, probe, atlas(layout, run, kShrunk), layout.level_source());
  } else {
    const int bytes = info(layout.input.format).sample_bytes;
    (bytes == 1   ? sample_rays<1>
     : bytes == 2 ? sample_rays<2>
                  : sample_rays<4>)(polar, probe, run.input.data[0],
                                    layout.frame_source(run.input.stride[0]));
  }
  const bool negated = layout.sign < 0;
  for (int ray = 0; ray < RAYS; ++ray) average_bands(&polar, probe, ray);
  for (int ray = 0; ray < RAYS; ++ray) find_medians(&polar, ray, negated);
  for (int i = 0; i < INNER_CIRCLES; ++i) polar.circle_levels[i] = circle_level(&polar, i);
  result.dark = dark_level(&polar, probe, negated);
  for (int ray = 0; ray < RAYS; ++ray) mark_glints(&polar, ray, result.dark, negated);
  for (int ray = 0; ray < RAYS; ++ray) bridge_glints(&polar, ray, result.dark);
  for (int ray = 0; ray < RAYS; ++ray) smooth_across_rays(&polar, ray);
  for (int ray = 0; ray < RAYS; ++ray)
    result.rays[ray] = find_edges(&polar, probe, ray, result.dark);
}

void find_glints(const SearchLayout& layout, const CpuRun& run, const GlintQuery& query,
                 Glint* found) {
  const uchar* frame = run.input.row(0);
  const Plane plane = layout.frame_source(run.input.stride[0]).plane;
  const int bytes = info(layout.input.format).sample_bytes;
  std::array<Glint, GLINT_CELLS> cells;
  std::array<Glint, GLINT_CELLS> measured;
  for (int cell = 0; cell < GLINT_CELLS; ++cell)
    cells[cell] = brightest_in_cell(frame, plane, bytes, query, cell);
  for (int cell = 0; cell < GLINT_CELLS; ++cell) {
    measured[cell] = measure_glint(frame, plane, bytes, pupil::ray_directions().data(), query,
                                   cells.data(), cell);
  }
  for (int cell = 0; cell < GLINT_CELLS; ++cell) drop_repeat(measured.data(), cells.data(), cell);
  std::fill_n(found, MAX_GLINTS, Glint{});
  for (int cell = 0; cell < GLINT_CELLS; ++cell) rank_glint(cells.data(), cell, found);
}

}  // namespace
}  // namespace fovea::dialect::pupil_on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::dialect::pupil_on_cpu {

HWY_EXPORT(find_seeds);
HWY_EXPORT(cast_rays);
HWY_EXPORT(find_glints);

const auto& seeds_function() { return HWY_DYNAMIC_DISPATCH(find_seeds); }
const auto& rays_function() { return HWY_DYNAMIC_DISPATCH(cast_rays); }
const auto& glints_function() { return HWY_DYNAMIC_DISPATCH(find_glints); }

}  // namespace fovea::dialect::pupil_on_cpu

namespace fovea::pupil {

namespace on_cpu = dialect::pupil_on_cpu;

CpuScratch CpuView::scratch(const SearchLayout& layout) {
  return {on_cpu::HWY_NAMESPACE::kAtlases * layout.atlas_bytes(),
          layout.input.width * sizeof(float)};
}

std::span<const Seed> CpuView::find_seeds() {
  on_cpu::seeds_function()(layout_, run_, seeds_);
  return seeds_;
}

std::span<const ProbeResult> CpuView::cast(std::span<const Probe> probes) {
  run_.workers.for_each(static_cast<int>(probes.size()), [&](int index, int) {
    on_cpu::rays_function()(layout_, run_, probes[index], results_[index]);
  });
  return std::span(results_).first(probes.size());
}

std::span<const Glint> CpuView::find_glints(const GlintQuery& query) {
  on_cpu::glints_function()(layout_, run_, query, glints_.data());
  return glints_;
}

}  // namespace fovea::pupil
#endif
