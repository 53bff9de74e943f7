// Glints on the host. It gives the same bits as the kernel in glints.cl, in an order that suits one
// thread.

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "kernels/pupil/frame_view.hpp"

#define FOVEA_SIMD_FILE "kernels/pupil/glints_cpu.cpp"
#include "kernels/core/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::dialect::glints_on_cpu::HWY_NAMESPACE {
namespace {

// Each needs those before it.
// clang-format off
#include "kernels/pupil/team.cl"
#include "kernels/pupil/pixels.cl"
#include "kernels/pupil/glints.cl"
#include "kernels/pupil/point_reader.inc"
// clang-format on

using PerRay = std::array<float, GLINT_RAYS>;

// The rays around one glint, all in step.
template <int kBytes>
class GlintRays {
 public:
  GlintRays(const uchar* frame, const Plane& plane, const GlintQuery& query)
      : query_(query), around_(frame, plane), along_(frame, plane) {
    for (int ray = 0; ray < GLINT_RAYS; ++ray) {
      dx_[ray] = direction_x(directions_, ray * (RAYS / GLINT_RAYS));
      dy_[ray] = direction_y(directions_, ray * (RAYS / GLINT_RAYS));
    }
  }

  // From its cell's brightest pixel.
  Glint measure(Glint glint) {
    glint.peak -= query_.surround;
    if (is_on_plateau(glint)) return {};
    PerRay background;
    background.fill(query_.surround);
    for (int round = 1; round <= GLINT_CENTRINGS && glint.peak > 0; ++round) {
      PerRay reach{};
      if (!find_reaches(glint, background, reach)) return {};
      if (round == GLINT_CENTRINGS - 1) {
        read_around(glint, [&](int ray) { return halo_distance(reach[ray]); });
        EACH(ray, GLINT_RAYS) background[ray] = around_.level(ray);
      }
      std::array<GlintRay, GLINT_RAYS> rays;
      for (int ray = 0; ray < GLINT_RAYS; ++ray) rays[ray] = {reach[ray], background[ray]};
      glint = centre_glint(directions_, query_, glint, rays.data(), round == GLINT_CENTRINGS);
    }
    return glint;
  }

 private:
  template <typename Distance>
  DEVICE void read_around(const Glint glint, const Distance& distance) {
    EACH(ray, GLINT_RAYS) {
      around_.aim(ray, glint.x + distance(ray) * dx_[ray], glint.y + distance(ray) * dy_[ray]);
    }
    around_.load();
  }

  // Most bright places are wide, and one ray without a reach shows it. The likeliest is the one
  // that ends brightest.
  bool is_on_plateau(const Glint glint) {
    const float step = glint_step(query_, glint);
    read_around(glint, [end = step * GLINT_RAY_STEPS](int) { return end; });
    PerRay ends;
    EACH(ray, GLINT_RAYS) ends[ray] = around_.level(ray);
    const auto ray = std::ranges::max_element(ends) - ends.begin();
    const float half = half_height(query_, glint, query_.surround);
    if (ends[ray] <= half) return false;
    EACH(i, GLINT_RAY_STEPS) {
      const float distance = step * static_cast<float>(i);
      along_.aim(i, glint.x + distance * dx_[ray], glint.y + distance * dy_[ray]);
    }
    along_.load();
    int fallen = 0;
    for (int i = 0; i < GLINT_RAY_STEPS; ++i) fallen += static_cast<int>(along_.level(i) <= half);
    return fallen == 0;
  }

  // Returns whether every ray has one.
  bool find_reaches(const Glint glint, const PerRay& background, PerRay& RESTRICT reach) {
    const float step = glint_step(query_, glint);
    PerRay half;
    EACH(ray, GLINT_RAYS) half[ray] = half_height(query_, glint, background[ray]);
    std::array<PerRay, GLINT_RAY_STEPS + 1> levels;
    std::array<int, GLINT_RAYS> steps{};
    std::array<int, GLINT_RAYS> going;
    going.fill(1);
    for (int i = 0; i <= GLINT_RAY_STEPS; ++i) {
      read_around(glint, [distance = step * static_cast<float>(i)](int) { return distance; });
      int any = 0;
      EACH(ray, GLINT_RAYS) {
        levels[i][ray] = around_.level(ray);
        going[ray] &= static_cast<int>(levels[i][ray] > half[ray]);
        steps[ray] += going[ray];
        any |= going[ray];
      }
      if (any != 0) continue;
      if (std::ranges::min(steps) == 0) return false;
      for (int ray = 0; ray < GLINT_RAYS; ++ray) {
        const int at = steps[ray];
        reach[ray] = reach_at(step, half[ray], at, levels[at - 1][ray], levels[at][ray]);
      }
      return true;
    }
    return false;
  }

  const float* directions_ = pupil::ray_directions().data();
  GlintQuery query_;
  PerRay dx_;
  PerRay dy_;
  PointReader<kBytes, GLINT_RAYS> around_;
  PointReader<kBytes, GLINT_RAY_STEPS> along_;
};

// Which cells in a row of the grid may hold a glint. Most do not, and whole rows of pixels show
// that far sooner than cell after cell.
template <int kBytes>
std::array<bool, GLINT_GRID> lit_cells(const uchar* frame, const Plane plane,
                                       const GlintQuery query, int row) {
  constexpr int kBlock = 32;  // Padded rows hold whole blocks.
  const int top = query.top + row * query.cell;
  const int left = max(query.left, 0);
  const int end = min(query.left + GLINT_GRID * query.cell, plane.width);
  std::array<bool, GLINT_GRID> lit{};
  for (int block = left / kBlock * kBlock; block < end; block += kBlock) {
    std::array<float, kBlock> peaks;
    peaks.fill(query.least_peak);
    for (int y = max(top, 0); y < min(top + query.cell, plane.height); y += cell_step(query)) {
      const uchar* pixels = row_of(frame, plane, y) + block * kBytes;
      EACH(i, kBlock) peaks[i] = fmax(peaks[i], read_sample(pixels, i, kBytes));
    }
    int count = 0;
    for (int i = 0; i < kBlock; ++i) count += static_cast<int>(peaks[i] > query.least_peak);
    for (int x = max(block, left); count > 0 && x < min(block + kBlock, end); ++x) {
      if (peaks[x - block] > query.least_peak) lit[(x - query.left) / query.cell] = true;
    }
  }
  return lit;
}

template <int kBytes>
pupil::Glints find_glints_in(const uchar* frame, const Plane& plane, const GlintQuery& query) {
  std::array<Glint, GLINT_CELLS> cells;
  for (int row = 0; row < GLINT_GRID; ++row) {
    const auto lit = lit_cells<kBytes>(frame, plane, query, row);
    for (int column = 0; column < GLINT_GRID; ++column) {
      const int cell = row * GLINT_GRID + column;
      cells[cell] = lit[column] ? brightest_in_cell(frame, plane, kBytes, query, cell)
                                : Glint{query.least_peak};
    }
  }
  GlintRays<kBytes> rays(frame, plane, query);
  std::array<Glint, GLINT_CELLS> glints;
  int count = 0;
  for (int cell = 0; cell < GLINT_CELLS; ++cell) {
    if (stands_out(cells.data(), query, cell)) glints[count++] = rays.measure(cells[cell]);
  }
  for (int number = 0; number < count; ++number)
    cells[number] = unless_repeated(glints.data(), number);
  pupil::Glints best{};
  for (int number = 0; number < count; ++number)
    rank_glint(cells.data(), count, number, best.data());
  return best;
}

pupil::Glints find_glints(const ConstImageView& frame, const GlintQuery& query) {
  const int bytes = info(frame.spec.format).sample_bytes;
  const auto find = bytes == 1   ? find_glints_in<1>
                    : bytes == 2 ? find_glints_in<2>
                                 : find_glints_in<4>;
  return find(frame.row(0), pupil::plane_of(frame.spec, frame.stride[0]), query);
}

}  // namespace
}  // namespace fovea::dialect::glints_on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::dialect::glints_on_cpu {

HWY_EXPORT(find_glints);

const auto& glints_function() { return HWY_DYNAMIC_DISPATCH(find_glints); }

}  // namespace fovea::dialect::glints_on_cpu

namespace fovea::pupil {

Glints find_glints_on_host(const ConstImageView& frame, const GlintQuery& query) {
  return dialect::glints_on_cpu::glints_function()(frame, query);
}

}  // namespace fovea::pupil
#endif
