#include <algorithm>
#include <array>

#include "eval/data_sets.hpp"
#include "eval/measure.hpp"
#include "pipeline/host_stages.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <opencv2/imgproc.hpp>
#endif

namespace fovea::eval {
namespace {

constexpr double kSearchGoalMs = 2.5;
constexpr double kTrackingGoal = 0.05;  // As a share of the yardstick's time.

constexpr int kRounds = 5;

using Rounds = std::array<double, kRounds>;

double median(Rounds times) {
  std::ranges::sort(times);
  return times[kRounds / 2];
}

// OpenCV's 15-tap float sepFilter2D on 1080p, on the calling thread.
double yardstick_seconds() {
#ifdef FOVEA_HAS_OPENCV
  constexpr int kTaps = 15;
  cv::setNumThreads(1);
  cv::Mat in(1080, 1920, CV_32F);
  cv::randu(in, 0, 1);
  cv::Mat out = in.clone();
  const cv::Mat taps = cv::getGaussianKernel(kTaps, 0, CV_32F);
  Rounds times{};
  for (double& time : times) {
    const double start = thread_cpu_seconds();
    cv::sepFilter2D(in, out, -1, taps, taps);
    time = thread_cpu_seconds() - start;
  }
  return median(times);
#else
  throw Unavailable("this build has no OpenCV to compare with");
#endif
}

using FrameTest = std::function<bool(const FrameInfo&)>;

double mean_seconds(const Clip& clip, const std::vector<Observation>& observations,
                    const FrameTest& counts) {
  double sum = 0;
  int frames = 0;
  for (std::size_t frame = 0; frame < clip.size(); ++frame) {
    if (!counts(clip[frame].info)) continue;
    sum += observations[frame].cpu_seconds;
    ++frames;
  }
  return sum / frames;
}

Clip read_gray(const DataSet& set) {
  Clip clip = set.read();
  for (ClipFrame& frame : clip) frame.image = apply_on_host(frame.image.view(), {{"gray"}});
  return clip;
}

// Of the set's first frames with 640x480 pixels, either way up.
Figures searching(const DataSet& set, const std::shared_ptr<Device>& cpu) {
  constexpr std::size_t kMaxFrames = 60;
  Clip clip = read_gray(set);
  std::erase_if(clip, [](const ClipFrame& frame) {
    return frame.image.spec().width * frame.image.spec().height != 640 * 480;
  });
  clip.resize(std::min(clip.size(), kMaxFrames));
  const StageSpec stage{"pupil", {{"track", false}}};
  const auto every_frame = [](const FrameInfo& /*frame*/) { return true; };
  Rounds times{};
  for (double& time : times) time = mean_seconds(clip, observe(clip, stage, cpu), every_frame);
  return {{"time at 640x480", 1e3 * median(times), Unit::milliseconds, at_most(kSearchGoalMs)}};
}

// The yardstick and the stage take turns, so that a change in the machine's pace affects both.
Figures tracking(const DataSet& set, const FrameTest& is_open, const std::shared_ptr<Device>& cpu) {
  // The first frame has nothing to follow.
  const auto counts = [&](const FrameInfo& frame) { return frame.id > 0 && is_open(frame); };
  const Clip clip = read_gray(set);
  Rounds yardstick{};
  Rounds ours{};
  for (int round = 0; round < kRounds; ++round) {
    yardstick[round] = yardstick_seconds();
    ours[round] = mean_seconds(clip, observe(clip, set.stage, cpu), counts);
  }
  return {{"time / sepFilter2D's", median(ours) / median(yardstick), Unit::ratio,
           at_most(kTrackingGoal),
           fmt::format("{:.3f} ms / {:.2f} ms", 1e3 * median(ours), 1e3 * median(yardstick))}};
}

bool synthetic_eye_is_open(const FrameInfo& frame) {
  const std::optional<Pupil> truth = read_eye(frame.tables).pupil;
  return truth && truth->confidence >= 1;
}

bool human_eye_is_open(const FrameInfo& frame) {
  return std::ranges::none_of(kHumanBlinks, [&](const Blink& blink) {
    return blink.touched.contains(static_cast<int>(frame.id));
  });
}

}  // namespace

std::vector<Measure> speed_measures() {
  return {
      {"speed/search/synthetic-eye", std::bind_front(searching, synthetic_eye(1, kUsualEyeNoise))},
      {"speed/search/eyes-hard", std::bind_front(searching, eyes_hard())},
      {"speed/tracking/synthetic-eye",
       std::bind_front(tracking, synthetic_eye(1, kUsualEyeNoise), synthetic_eye_is_open)},
      {"speed/tracking/human-video", std::bind_front(tracking, human_video(), human_eye_is_open)}};
}

}  // namespace fovea::eval
