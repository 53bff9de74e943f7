#include "eval/distortions.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/core/random.hpp"
#include "pipeline/host_stages.hpp"

namespace fovea::eval {
namespace {

constexpr int kWhite = 255;

// `change(frame, label)` returns the new image, and may move the label.
template <typename Change>
LabelledEyes change_frames(const LabelledEyes& eyes, Change change) {
  LabelledEyes changed{{}, eyes.labels, eyes.max_distance_px};
  for (std::size_t i = 0; i < eyes.clip.size(); ++i) {
    const auto& [frame_info, image] = eyes.clip[i];
    if (image.spec().format != PixelFormat::gray8) {
      throw Error("{} is {}, not gray8", frame_info.name, to_string(image.spec()));
    }
    changed.clip.push_back({frame_info, change(image.view(), changed.labels[i])});
  }
  return changed;
}

template <typename Sample = std::uint8_t, typename LevelAt>
Image paint(int width, int height, LevelAt level_at) {
  Image image({sizeof(Sample) == 1 ? PixelFormat::gray8 : PixelFormat::gray16, width, height});
  for (int y = 0; y < height; ++y) {
    Sample* row = image.view().row<Sample>(y);
    for (int x = 0; x < width; ++x) row[x] = static_cast<Sample>(level_at(x, y));
  }
  return image;
}

template <typename Sample = std::uint8_t, typename Curve>
LabelledEyes change_levels(const LabelledEyes& eyes, Curve curve) {
  return change_frames(eyes, [&](const ConstImageView& in, Pupil& /*label*/) {
    return paint<Sample>(in.spec.width, in.spec.height,
                         [&](int x, int y) { return curve(in.row(y)[x]); });
  });
}

LabelledEyes flip_sideways(const LabelledEyes& eyes) {
  return change_frames(eyes, [](const ConstImageView& in, Pupil& label) {
    const int right = in.spec.width - 1;
    label.x = right - label.x;
    return paint(in.spec.width, in.spec.height, [&](int x, int y) { return in.row(y)[right - x]; });
  });
}

LabelledEyes transpose(const LabelledEyes& eyes) {
  return change_frames(eyes, [](const ConstImageView& in, Pupil& label) {
    std::swap(label.x, label.y);
    return paint(in.spec.height, in.spec.width, [&](int x, int y) { return in.row(x)[y]; });
  });
}

LabelledEyes flip_upside_down(const LabelledEyes& eyes) {
  return transpose(flip_sideways(transpose(eyes)));
}

LabelledEyes scale(const LabelledEyes& eyes, double factor) {
  const StageSpec resize{
      "resize", {{"scale", factor}, {"method", std::string(factor < 1 ? "area" : "linear")}}};
  LabelledEyes scaled = change_frames(eyes, [&](const ConstImageView& in, Pupil& label) {
    Image out = apply_on_host(in, {resize});
    const Point centre = Transform::from_resized(in.spec.width, in.spec.height, out.spec().width,
                                                 out.spec().height)({label.x, label.y});
    label.x = centre.x;
    label.y = centre.y;
    label.a *= factor;
    label.b *= factor;
    return out;
  });
  scaled.max_distance_px *= factor;
  return scaled;
}

LabelledEyes add_noise(const LabelledEyes& eyes, double deviation) {
  // Picking from a table is many times faster than drawing a normal number for each pixel.
  constexpr std::size_t kTableSize = 1 << 16;
  Random random(1);
  std::vector<int> noise(kTableSize);
  for (int& value : noise) value = static_cast<int>(std::lround(deviation * random.normal()));
  return change_levels(eyes, [&](int level) {
    return std::clamp(level + noise[random.below(kTableSize)], 0, kWhite);
  });
}

LabelledEyes apply_gamma(const LabelledEyes& eyes, double gamma) {
  std::array<long, kWhite + 1> curve{};
  for (int level = 0; level <= kWhite; ++level) {
    curve[level] = std::lround(kWhite * std::pow(1.0 * level / kWhite, gamma));
  }
  return change_levels(eyes, [&](int level) { return curve[level]; });
}

LabelledEyes widen_to_16_bits(const LabelledEyes& eyes) {
  constexpr int kBlackLevel = 500;
  return change_levels<std::uint16_t>(eyes, [](int level) { return kBlackLevel + level; });
}

}  // namespace

LabelledEyes invert(const LabelledEyes& eyes) {
  return change_levels(eyes, [](int level) { return kWhite - level; });
}

std::vector<Distortion> distortions() {
  return {{"flipped sideways", flip_sideways},
          {"flipped upside down", flip_upside_down},
          {"transposed", transpose},
          {"scaled by 0.6", [](const LabelledEyes& eyes) { return scale(eyes, 0.6); }},
          {"scaled by 1.7", [](const LabelledEyes& eyes) { return scale(eyes, 1.7); }},
          {"noise of 4 levels", [](const LabelledEyes& eyes) { return add_noise(eyes, 4); }},
          {"gamma 0.6", [](const LabelledEyes& eyes) { return apply_gamma(eyes, 0.6); }},
          {"gamma 1.4", [](const LabelledEyes& eyes) { return apply_gamma(eyes, 1.4); }},
          {"16 bits, levels 500 to 755", widen_to_16_bits},
          {"inverted", invert}};
}

}  // namespace fovea::eval
