// Looks and glints on the host, from the GPU's own functions.

#include <algorithm>

#include "kernels/pupil/frame_view.hpp"

#define FOVEA_SIMD_FILE "kernels/pupil/look_cpu.cpp"
#include "kernels/core/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::dialect::look_on_cpu::HWY_NAMESPACE {
namespace {

// Each needs those before it.
// clang-format off
#include "kernels/pupil/team.cl"
#include "kernels/pupil/pixels.cl"
#include "kernels/pupil/probe.cl"
#include "kernels/pupil/rays.cl"
#include "kernels/pupil/conic.cl"
#include "kernels/pupil/fit.cl"
#include "kernels/pupil/evidence.cl"
#include "kernels/pupil/look.cl"
#include "kernels/pupil/glints.cl"
// clang-format on

using pupil::SearchLayout;

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, RAY_SAMPLES>;
using Ints = hn::RebindToSigned<Floats>;

// Between the samples in column `left` of these rows and the next. At a row's end `across` is 0.
template <int kBytes>
hn::Vec<Floats> read_across(const uchar* pixels, const Plane& plane, hn::Vec<Ints> rows,
                            hn::Vec<Ints> left, hn::Vec<Floats> across) {
  constexpr int kWordBytes = 4;
  const auto column = hn::ShiftLeft<kBytes / 2>(left);
  const auto last_word = hn::Set(Ints(), plane.stride - kWordBytes);
  const auto gather = [&](hn::Vec<Ints> offsets) {
    return hn::GatherOffset(Ints(), reinterpret_cast<const std::int32_t*>(pixels),
                            hn::Add(rows, hn::Min(offsets, last_word)));
  };
  const auto value = [](hn::Vec<Ints> word) {
    if constexpr (kBytes == kWordBytes) {
      const auto sample = hn::BitCast(Floats(), word);
      return hn::IfThenElseZero(hn::Le(hn::Abs(sample), hn::Set(Floats(), LARGEST_SAMPLE)), sample);
    } else {
      return hn::ConvertTo(Floats(), hn::And(word, hn::Set(Ints(), (1 << (8 * kBytes)) - 1)));
    }
  };
  auto word = gather(column);
  auto next = word;
  if constexpr (kBytes == kWordBytes) {
    next = gather(hn::Add(column, hn::Set(Ints(), kBytes)));
  } else {
    word = hn::Shr(word, hn::ShiftLeft<3>(hn::Sub(column, hn::Min(column, last_word))));
    next = hn::ShiftRight<8 * kBytes>(word);
  }
  return hn::Add(value(word), hn::Mul(across, hn::Sub(value(next), value(word))));
}

// As in look.cl.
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
    for (int i = 0; i < RAY_SAMPLES; i += static_cast<int>(hn::Lanes(Floats()))) {
      const auto t = hn::Add(all(probe.first), hn::Mul(all(probe.step), hn::Iota(Floats(), i)));
      const auto free_x = hn::Add(all(path.x), hn::Mul(t, all(path.along_x)));
      const auto free_y = hn::Add(all(path.y), hn::Mul(t, all(path.along_y)));
      const auto x = hn::Min(hn::Max(free_x, all(0)), all(static_cast<float>(plane.width - 1)));
      const auto y = hn::Min(hn::Max(free_y, all(0)), all(static_cast<float>(plane.height - 1)));
      const auto left = hn::ConvertTo(Ints(), x);
      const auto top = hn::ConvertTo(Ints(), y);
      const auto across = hn::Sub(x, hn::ConvertTo(Floats(), left));
      const auto upper = hn::Mul(top, stride);
      const auto lower = hn::Min(hn::Add(upper, stride), last_row);
      const auto above = read_across<kBytes>(pixels, plane, upper, left, across);
      const auto below = read_across<kBytes>(pixels, plane, lower, left, across);
      const auto down = hn::Mul(hn::Sub(y, hn::ConvertTo(Floats(), top)), hn::Sub(below, above));
      hn::StoreU(hn::Mul(all(source.sign), hn::Add(above, down)), Floats(), &polar.samples[ray][i]);
    }
  }
}

Sighting look(const SearchLayout& layout, const ConstImageView& frame, const float* level,
              const Outline& around, const Step& step) {
  const Probe probe = make_probe(around, step);
  const float* directions = pupil::ray_directions().data();
  const bool on_level = step.on_level != 0;
  const RaySource source = on_level ? layout.level_source() : layout.frame_source(frame.stride[0]);
  const int bytes = on_level ? 4 : info(layout.input.format).sample_bytes;
  const auto sample = bytes == 1 ? sample_rays<1> : bytes == 2 ? sample_rays<2> : sample_rays<4>;
  Rays rays;
  {
    Polar polar;
    sample(polar, probe, on_level ? static_cast<const void*>(level) : frame.data[0], source);
    read_rays(&polar, probe, directions, source, layout.sign < 0, &rays);
  }
  Fit fit;
  Tally tally;
  return sight_outline(&rays, probe, directions, around, &fit, &tally);
}

template <int kBytes>
Glint measure_glint(const uchar* frame, const Plane& plane, const GlintQuery& query, Glint glint) {
  const float* directions = pupil::ray_directions().data();
  glint.peak -= query.surround;
  for (int round = 1; round <= GLINT_CENTRINGS && glint.peak > 0; ++round) {
    std::array<GlintRay, GLINT_RAYS> rays;
    for (int ray = 0; ray < GLINT_RAYS; ++ray) {
      rays[ray] = cast_glint_ray(frame, plane, kBytes, directions, query, glint, ray);
      if (rays[ray].reach == 0) return {};
    }
    glint = centre_glint(directions, query, glint, rays.data(), round == GLINT_CENTRINGS);
  }
  return glint;
}

template <int kBytes>
pupil::Glints find_glints_in(const uchar* frame, const Plane& plane, const GlintQuery& query) {
  std::array<Glint, GLINT_CELLS> cells;
  for (int cell = 0; cell < GLINT_CELLS; ++cell)
    cells[cell] = brightest_in_cell(frame, plane, kBytes, query, cell);
  std::array<Glint, GLINT_CELLS> glints;
  int count = 0;
  for (int cell = 0; cell < GLINT_CELLS; ++cell) {
    if (stands_out(cells.data(), query, cell))
      glints[count++] = measure_glint<kBytes>(frame, plane, query, cells[cell]);
  }
  for (int number = 0; number < count; ++number)
    cells[number] = unless_repeated(glints.data(), number);
  pupil::Glints best{};
  for (int number = 0; number < count; ++number)
    rank_glint(cells.data(), count, number, best.data());
  return best;
}

pupil::Glints find_glints(const SearchLayout& layout, const ConstImageView& frame,
                          const GlintQuery& query) {
  const int bytes = info(layout.input.format).sample_bytes;
  const auto find = bytes == 1   ? find_glints_in<1>
                    : bytes == 2 ? find_glints_in<2>
                                 : find_glints_in<4>;
  return find(frame.row(0), layout.frame_source(frame.stride[0]).plane, query);
}

}  // namespace
}  // namespace fovea::dialect::look_on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea::dialect::look_on_cpu {

HWY_EXPORT(look);
HWY_EXPORT(find_glints);

const auto& look_function() { return HWY_DYNAMIC_DISPATCH(look); }
const auto& glints_function() { return HWY_DYNAMIC_DISPATCH(find_glints); }

}  // namespace fovea::dialect::look_on_cpu

namespace fovea::pupil {

Sighting look_on_host(const SearchLayout& layout, const ConstImageView& frame, const float* level,
                      const Ellipse& around, const Step& step) {
  return dialect::look_on_cpu::look_function()(layout, frame, level, around, step);
}

Glints find_glints_on_host(const SearchLayout& layout, const ConstImageView& frame,
                           const GlintQuery& query) {
  return dialect::look_on_cpu::glints_function()(layout, frame, query);
}

}  // namespace fovea::pupil
#endif
