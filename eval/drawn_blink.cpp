#include "eval/drawn_blink.hpp"

#include <numeric>

#include "daemon/sources/synthetic/eye_pose.hpp"
#include "daemon/sources/synthetic/scene.hpp"

namespace fovea::eval {
namespace {

// So fine that some frame has the lid at any wanted place.
constexpr int kFps = 20'000;
constexpr int kReopenedAfter = kFps * 3 / 10;  // In frames, from when the eye is first shut.

constexpr double kScoredShare = 0.6;
constexpr std::array kClosingShares{0.9, 0.8, 0.7, kScoredShare, 0.3};
constexpr std::array kOpeningShares{0.3, 0.5, kScoredShare, 0.8};
constexpr std::array kPupilSizes{0.33, 0.22, 0.45};

// The first frame after `before`, up to `last`, from which on `holds` is true.
template <typename Test>
int first_frame(int before, int last, Test holds) {
  while (last - before > 1) {
    const int middle = std::midpoint(before, last);
    (holds(middle) ? last : before) = middle;
  }
  return last;
}

}  // namespace

DrawnBlink draw_blink(int seed, int width, int height) {
  const EyeSettings settings{.scene = {width, height, kFps, static_cast<std::uint64_t>(seed)},
                             .pupil_size = kPupilSizes.at(seed % kPupilSizes.size()),
                             .blink_interval_s = 1,
                             .reflections = 1 + seed % 4};
  const auto pose_at = [&](int id) { return eye_pose_at(settings, settings.scene.seconds_at(id)); };
  int open = 0;
  int shut = 0;
  for (; pose_at(shut).lids.closure < 1; shut += kFps / 100) {
    if (pose_at(shut).lids.closure == 0) open = shut;
  }
  const auto closed_to = [&](double share) {
    return first_frame(open, shut, [&](int id) { return pose_at(id).visible_share() <= share; });
  };
  const auto opened_past = [&](double share) {
    return first_frame(shut, shut + kReopenedAfter,
                       [&](int id) { return pose_at(id).visible_share() > share; });
  };

  DrawnBlink blink;
  const std::unique_ptr<Scene> scene = make_eye_scene(settings);
  const auto draw = [&](int id) {
    Image& image = blink.clip.emplace_back(ClipFrame{{}, Image(scene->spec())}).image;
    blink.truth.push_back(scene->paint(id, image.view()).pupil);
    return static_cast<int>(blink.clip.size()) - 1;
  };
  draw(open - 1);
  draw(open);
  for (const double share : kClosingShares) {
    const int frame = draw(closed_to(share));
    if (share == kScoredShare) blink.partly_hidden[0] = frame;
  }
  const int first_hidden = closed_to(0);
  const int last_hidden = opened_past(0) - 1;
  blink.hidden.first = draw(first_hidden);
  draw(std::midpoint(first_hidden, shut));
  draw(shut);
  draw(last_hidden - (last_hidden - shut) / 10);
  blink.hidden.last = draw(last_hidden);
  for (const double share : kOpeningShares) {
    const int frame = draw(opened_past(share));
    if (share == kScoredShare) blink.partly_hidden[1] = frame;
  }
  return blink;
}

}  // namespace fovea::eval
