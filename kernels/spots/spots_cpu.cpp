#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "kernels/core/prefetch.hpp"
#include "kernels/spots/spots.hpp"

#define FOVEA_SIMD_FILE "kernels/spots/spots_cpu.cpp"
#include "kernels/core/simd.hpp"
#include "kernels/separable/samples_simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

using spots::Level;
using spots::Peak;
using spots::Plane;
using spots::Pyramid;

constexpr int kStripRows = 32;
constexpr int kPeaksPerTask = 32;
constexpr int kTaps = 2 * BLUR_RADIUS + 1;

// The shared scratch, as detector_scratch() counts it.
struct Workspace {
  Workspace(const Pyramid& pyramid, const CpuRun& run)
      : planes(run.shared<float>()),
        noise(reinterpret_cast<spots::Noise*>(planes + pyramid.floats)),
        peaks(reinterpret_cast<Peak*>(noise + pyramid.search.levels)),
        candidates(reinterpret_cast<spots::Candidate*>(peaks + pyramid.possible_peaks)),
        blobs(reinterpret_cast<spots::Blob*>(candidates + pyramid.search.capacity)),
        row_maxima(reinterpret_cast<float*>(blobs + pyramid.search.capacity)),
        fit_scratch(reinterpret_cast<std::byte*>(row_maxima +
                                                 pyramid.levels.size() * pyramid.frame().height)),
        frame_height(pyramid.frame().height) {}

  float* row(const Plane& plane, int y) const { return planes + spots::index_in(plane, 0, y); }
  // The strongest response in a row of a level.
  float& strongest(int level, int y) const { return row_maxima[level * frame_height + y]; }

  float* planes;
  spots::Noise* noise;
  Peak* peaks;
  spots::Candidate* candidates;
  spots::Blob* blobs;
  float* row_maxima;
  std::byte* fit_scratch;
  int frame_height;
};

template <typename Sample>
void load_row(const Sample* from, int width, float sign, float* to) {
  const FloatTag d;
  for (int x = 0; x < width; x += float_lanes()) {
    const Floats samples = load_samples(from + x);
    const auto usable = hn::Le(hn::Abs(samples), hn::Set(d, LARGEST_SAMPLE));
    hn::Store(hn::Mul(hn::Set(d, sign), hn::IfThenElseZero(usable, samples)), d, to + x);
  }
}

void load_frame(const Pyramid& pyramid, float sign, const CpuRun& run, const Workspace& work) {
  const Plane& frame = pyramid.levels[0].sharp;
  const PixelFormat format = run.input.spec.format;
  run.workers.for_each_strip(frame.height, kStripRows, [&](int first, int end, int) {
    for (int y = first; y < end; ++y) {
      const auto load = [&](const auto* from) {
        load_row(from, frame.width, sign, work.row(frame, y));
      };
      if (format == PixelFormat::gray8) load(run.input.row(y));
      if (format == PixelFormat::gray16) load(run.input.row<std::uint16_t>(y));
      if (format == PixelFormat::float32) load(run.input.row<float>(y));
    }
  });
}

// Nothing is fused, since not every target can do that. Meanwhile it fetches the row `needed_next`.
HWY_INLINE void blur_lines(const std::array<const float*, kTaps> lines, const Level level,
                           const float* needed_next, float* to) {
  const FloatTag d;
  for (int x = 0; x < level.sharp.width; x += float_lanes()) {
    prefetch(needed_next + x);
    const Floats centre = hn::LoadU(d, lines[BLUR_RADIUS] + x);
    const Floats twice = hn::Add(centre, centre);
    Floats change = hn::Zero(d);
#pragma GCC unroll 4
    for (int i = 1; i <= BLUR_RADIUS; ++i) {
      const Floats pair = hn::Add(hn::LoadU(d, lines[BLUR_RADIUS - i] + x),
                                  hn::LoadU(d, lines[BLUR_RADIUS + i] + x));
      change = hn::Add(change, hn::Mul(hn::Set(d, level.taps[i - 1]), hn::Sub(pair, twice)));
    }
    hn::Store(hn::Add(centre, change), d, to + x);
  }
}

// `line` has room for BLUR_RADIUS samples on either side.
void blur_row(const Level& level, const Workspace& work, int y, float* line) {
  const Plane& sharp = level.sharp;
  std::array<const float*, kTaps> lines{};
  for (int i = 0; i < kTaps; ++i) {
    lines[i] = work.row(sharp, spots::reflect(y + i - BLUR_RADIUS, sharp.height));
  }
  float* blurred = work.row(level.blurred, y);
  blur_lines(lines, level, blurred, line);
  for (int i = 1; i <= BLUR_RADIUS; ++i) {
    for (const int x : {-i, sharp.width - 1 + i}) line[x] = line[spots::reflect(x, sharp.width)];
  }
  for (int i = 0; i < kTaps; ++i) lines[i] = line + i - BLUR_RADIUS;
  blur_lines(lines, level, work.row(sharp, std::min(y + BLUR_RADIUS + 1, sharp.height - 1)),
             blurred);

  if (level.halved.width == 0 || y % 2 != 0) return;
  float* halved = work.row(level.halved, y / 2);
  for (std::ptrdiff_t x = 0; x < level.halved.width; ++x) halved[x] = blurred[2 * x];
}

HWY_INLINE Floats responses_at(const Level& level, const Workspace& work, int x, int y) {
  return hn::Sub(load_samples(work.row(level.sharp, y) + x),
                 load_samples(work.row(level.blurred, y) + x));
}

float strongest_in_row(const Level& level, const Workspace& work, int y) {
  const FloatTag d;
  const int width = level.sharp.width;
  Floats highest = hn::Zero(d);
  int x = 0;
  for (; x + float_lanes() < width; x += float_lanes()) {
    highest = hn::Max(highest, responses_at(level, work, x, y));
  }
  const Floats last = hn::IfThenElseZero(hn::FirstN(d, width - x), responses_at(level, work, x, y));
  return hn::GetLane(hn::MaxOfLanes(d, hn::Max(highest, last)));
}

// Perfectly flat parts, which are saturated or masked, say nothing of the noise.
spots::Noise measure_noise(const Level& level, const float* planes) {
  std::array<int, HISTOGRAM_SIZE> histogram{};
  const int step_x = spots::noise_step(level.sharp.width);
  const int step_y = spots::noise_step(level.sharp.height);
  for (int y = 0; y < level.sharp.height; y += step_y) {
    for (int x = 0; x < level.sharp.width; x += step_x) {
      const float response = spots::response_at(planes, &level, x, y);
      if (response == 0) continue;
      ++histogram[spots::noise_bin(response)];
    }
  }
  for (int block = 0; block < NOISE_BINS / BINS_PER_BLOCK; ++block) {
    spots::sum_block(histogram.data(), block);
  }
  const int total = spots::histogram_total(histogram.data());
  std::array<float, spots::QUANTILES> quantiles{};
  for (int i = 0; i < spots::QUANTILES; ++i) {
    quantiles[i] = spots::quantile(histogram.data(), total, i);
  }
  return spots::noise_of(quantiles.data(), total);
}

// is_peak() is slow, so it never sees what is too weak or has a stronger sample next to it, in
// space or one level up.
void find_row_peaks(const Pyramid& pyramid, const Workspace& work, int index, int y,
                    float threshold, std::atomic<int>& count) {
  const FloatTag d;
  const Level level = pyramid.levels[index];
  const Plane& plane = level.blurred;
  const int above = std::max(y - 1, 0);
  const int below = std::min(y + 1, plane.height - 1);
  const auto highest_in_column = [&](int x) HWY_ATTR {
    return hn::Max(hn::Max(responses_at(level, work, x, above), responses_at(level, work, x, y)),
                   responses_at(level, work, x, below));
  };
  const Level coarser = pyramid.levels[index + 1];
  const float coarser_threshold =
      spots::level_threshold(pyramid.levels.data(), work.noise, pyramid.search, index + 1);
  const int ahead = std::min(y + 2, plane.height - 1);
  for (int left = 0; left < plane.width; left += float_lanes()) {
    prefetch(work.row(level.sharp, ahead) + left);
    prefetch(work.row(plane, ahead) + left);
    const Floats here = responses_at(level, work, left, y);
    const auto strong = hn::Gt(here, hn::Set(d, threshold));
    if (hn::AllFalse(d, strong)) continue;
    auto unbeaten = strong;
    if (coarser.sharp.pitch == plane.pitch) {
      const Floats bar =
          hn::Max(hn::Div(here, hn::Set(d, COARSER_HANDICAP)), hn::Set(d, coarser_threshold));
      unbeaten = hn::And(strong, hn::Le(responses_at(coarser, work, left, y), bar));
      if (hn::AllFalse(d, unbeaten)) continue;
    }
    Floats rivals = highest_in_column(left);
    if (left > 0 && left + float_lanes() < plane.width) {
      rivals = hn::Max(rivals, hn::Max(highest_in_column(left - 1), highest_in_column(left + 1)));
    }
    std::array<std::uint8_t, sizeof(std::uint64_t)> bytes{};
    hn::StoreMaskBits(d, hn::And(unbeaten, hn::Ge(here, rivals)), bytes.data());
    for (auto lanes = std::bit_cast<std::uint64_t>(bytes); lanes != 0; lanes &= lanes - 1) {
      const int x = left + std::countr_zero(lanes);
      if (x >= plane.width) break;
      const Peak peak{spots::response_at(work.planes, &level, x, y), spots::index_in(plane, x, y)};
      if (spots::is_peak(work.planes, pyramid.levels.data(), work.noise, pyramid.search, index, x,
                         y, peak)) {
        work.peaks[count++] = peak;
      }
    }
  }
}

// Flattened, so that the compiler vectorises the portable code for this target.
HWY_FLATTEN void measure_peaks(const Pyramid& pyramid, const Workspace& work, int first, int end) {
  HWY_ALIGN spots::FitMemory memory{};
  for (int i = first; i < end; ++i) {
    work.candidates[i] = spots::measure_peak(&memory, work.planes, pyramid.levels.data(),
                                             work.noise, pyramid.search, work.peaks[i]);
  }
}

spots::Detection detect_spots(const Pyramid& pyramid, spots::Polarity polarity, const CpuRun& run) {
  const Workspace work(pyramid, run);
  const spots::Search& search = pyramid.search;
  load_frame(pyramid, pyramid.search_for(polarity).sign, run, work);
  for (int index = 0; index < search.levels; ++index) {
    const Level& level = pyramid.levels[index];
    run.workers.for_each_strip(level.sharp.height, kStripRows, [&](int first, int end, int worker) {
      float* line = run.scratch<float>(worker) + kRowAlignmentPixels;
      for (int y = first; y < end; ++y) {
        blur_row(level, work, y, line);
        work.strongest(index, y) = strongest_in_row(level, work, y);
      }
    });
  }
  run.workers.for_each(search.levels, [&](int index, int) {
    work.noise[index] = measure_noise(pyramid.levels[index], work.planes);
  });

  std::atomic<int> count = 0;
  for (int index = search.first_level; index < search.levels - 1; ++index) {
    const int rows = pyramid.levels[index].sharp.height;
    const float threshold =
        spots::level_threshold(pyramid.levels.data(), work.noise, search, index);
    run.workers.for_each_strip(rows, kStripRows, [&](int first, int end, int) {
      for (int y = first; y < end; ++y) {
        if (work.strongest(index, y) <= threshold) continue;
        find_row_peaks(pyramid, work, index, y, threshold, count);
      }
    });
  }
  const int chosen = std::min<int>(count, search.capacity);
  std::ranges::nth_element(work.peaks, work.peaks + chosen, work.peaks + count, std::greater(),
                           spots::peak_rank);
  run.workers.for_each_strip(chosen, kPeaksPerTask, [&](int first, int end, int) {
    measure_peaks(pyramid, work, first, end);
  });
  const std::span blobs(work.blobs, chosen);
  spots::fit_on_cpu(pyramid, work.planes, work.candidates, blobs, work.fit_scratch, run.workers);
  return {blobs, count > chosen};
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(detect_spots);

CpuScratch spots::detector_scratch(const Pyramid& pyramid) {
  return {
      .shared_bytes = pyramid.floats * sizeof(float) + pyramid.search.levels * sizeof(Noise) +
                      pyramid.possible_peaks * sizeof(Peak) +
                      pyramid.search.capacity * (sizeof(Candidate) + sizeof(Blob)) +
                      fit_scratch_bytes(pyramid) +
                      pyramid.levels.size() * pyramid.levels[0].sharp.height * sizeof(float),
      .worker_bytes = (pyramid.levels[0].sharp.stride + 2 * kRowAlignmentPixels) * sizeof(float)};
}

spots::Detection spots::detect_on_cpu(const Pyramid& pyramid, Polarity polarity,
                                      const CpuRun& run) {
  return HWY_DYNAMIC_DISPATCH(detect_spots)(pyramid, polarity, run);
}

}  // namespace fovea
#endif
