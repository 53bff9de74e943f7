// The pupil stage on videos without labels, and on files whose right answer is known.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "eval/data_sets.hpp"
#include "eval/measure.hpp"

namespace fovea::eval {
namespace {

// In the human video, whose pupil has a radius of about 36 px. The eye itself turns by about 40 px
// behind the lid of the second blink.
constexpr double kLargestStepPx = 10;
constexpr double kLargestMoveAcrossPx = 50;
constexpr int kFramesAroundBlink = 5;

std::string list_frames(const std::vector<FrameRange>& ranges) {
  constexpr std::size_t kLongestList = 8;
  std::vector<std::string> parts;
  for (const auto& [first, last] : ranges) {
    if (parts.size() == kLongestList) {
      parts.emplace_back("...");
      break;
    }
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return parts.empty() ? "" : fmt::format("frames {}", fmt::join(parts, ", "));
}

// As the lid rises from the first blink, its edge is easily taken for the pupil's.
Figure confident_under_lid(const PupilTrack& track) {
  constexpr FrameRange kFrames{38, 40};
  constexpr double kRadiusPx = 37.5;  // As in frame 42, where the pupil is clear.
  constexpr double kMaxError = 0.05;
  int wrong = 0;
  std::vector<std::string> results;
  for (int frame = kFrames.first; frame <= kFrames.last; ++frame) {
    const Pupil pupil = track.at(frame).value_or(Pupil{});
    const bool is_wrong = std::abs(radius_of(pupil) / kRadiusPx - 1) > kMaxError;
    if (is_wrong && pupil.confidence >= kConfident) ++wrong;
    results.push_back(fmt::format("{:.1f} px at {:.2f}", radius_of(pupil), pupil.confidence));
  }
  return {"confident, wrong radii under the lid", 1.0 * wrong, Unit::count, exactly(0),
          fmt::format("{}", fmt::join(results, ", "))};
}

Figures human_blinks(const std::shared_ptr<Device>& device) {
  const PupilTrack track = track_pupil(human_video().read(), device);

  std::vector<FrameRange> blinks;
  std::vector<FrameRange> others;
  double across = NAN;
  for (const FrameRange gap : find_gaps(track)) {
    const bool is_blink =
        std::ranges::any_of(kHumanBlinks, [&](const Blink& blink) { return blink.explains(gap); });
    (is_blink ? blinks : others).push_back(gap);
    across = std::fmax(across, move_across(track, gap));
  }
  double step = NAN;
  for (const Blink& blink : kHumanBlinks) {
    step = std::fmax(step, largest_step(track, {blink.touched.first - kFramesAroundBlink,
                                                blink.touched.last + kFramesAroundBlink}));
  }
  return {{"blinks found", static_cast<double>(blinks.size()), Unit::count,
           exactly(kHumanBlinks.size()), list_frames(blinks)},
          {"other runs without a pupil", static_cast<double>(others.size()), Unit::count,
           exactly(0), list_frames(others)},
          {"largest step near a blink", step, Unit::pixels, at_most(kLargestStepPx)},
          {"largest move across a blink", across, Unit::pixels, at_most(kLargestMoveAcrossPx)},
          confident_under_lid(track)};
}

Figure frames_with_a_pupil(const PupilTrack& track) {
  return share_figure("frames with a pupil", count_pupils(track), track.size(), at_least(0.99));
}

Figures rodent(const DataSet& set, const std::shared_ptr<Device>& device) {
  return {frames_with_a_pupil(track_pupil(set.read(), device))};
}

Figures two_eyes(const std::shared_ptr<Device>& device) {
  const Clip clip = binocular_video().read();
  const PupilTrack track = track_pupil(clip, device);
  const std::size_t jumps = count_crossings(track, clip.at(0).image.spec().width / 2.0);
  return {frames_with_a_pupil(track),
          {"jumps to the other eye", static_cast<double>(jumps), Unit::count, exactly(0)}};
}

// The mouse's head is fixed, and its pupil's radius stays between 14 and 21 px.
Figures bright_pupil(const std::shared_ptr<Device>& device) {
  const auto is_the_pupil = [](const std::optional<Pupil>& pupil) {
    constexpr Pupil kUsual{.x = 145, .y = 145.5, .a = 17, .b = 17};
    constexpr double kMaxDistancePx = 5;
    return pupil && centre_distance(*pupil, kUsual) <= kMaxDistancePx &&
           std::abs(radius_of(*pupil) - radius_of(kUsual)) <= kMaxDistancePx;
  };
  const PupilTrack track = track_pupil(bright_pupil_video().read(), device);
  return {share_figure("frames with the bright pupil", std::ranges::count_if(track, is_the_pupil),
                       track.size(), at_least(0.97))};
}

Figures lamp_off(const std::shared_ptr<Device>& device) {
  constexpr FrameRange kDark{3, 18};
  const PupilTrack track = track_pupil(drawn_case("lamp_off.mp4").read(), device);
  std::size_t right = 0;
  for (int frame = 0; frame < std::ssize(track); ++frame) {
    if (track[frame].has_value() != kDark.contains(frame)) ++right;
  }
  return {share_figure("a pupil only while the lamp is on", right, track.size(), at_least(1))};
}

Figures dilated(const std::shared_ptr<Device>& device) {
  constexpr double kRadiusPx = 48;
  const std::optional<Pupil> pupil = track_pupil(drawn_case("dilated.png").read(), device).at(0);
  const double error = pupil ? std::abs(radius_of(*pupil) - kRadiusPx) : NAN;
  return {{"error of the radius", error, Unit::pixels, at_most(1)}};
}

Figures far_reflection(const std::shared_ptr<Device>& device) {
  constexpr Point kReflection{182, 110};
  const DataSet set = drawn_case("far_reflection.png");
  const Eye eye = read_eye(observe(set.read(), set.stage, device).at(0).tables);
  const double error =
      eye.reflections.size() == 1 ? centre_distance(eye.reflections[0], kReflection) : NAN;
  return {{"error of the only reflection", error, Unit::pixels, at_most(1)}};
}

}  // namespace

std::vector<Measure> video_measures() {
  return {{human_video().name, human_blinks},
          {binocular_video().name, two_eyes},
          {rat_sequence().name, std::bind_front(rodent, rat_sequence())},
          {mouse_video().name, std::bind_front(rodent, mouse_video())},
          {bright_pupil_video().name, bright_pupil},
          {"cases/lamp-off", lamp_off},
          {"cases/dilated", dilated},
          {"cases/far-reflection", far_reflection}};
}

}  // namespace fovea::eval
