// OpenCV has no radial symmetry. This version keeps its matrices from frame to frame, finds the
// gradient once for all radii, and gives each thread whole radii, since OpenCV's float filters and
// a plain voting loop each use just one.
#include "bench/opencv_symmetry_peer.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "bench/opencv_image.hpp"

namespace fovea::bench {
namespace {

class ComposedSymmetry {
 public:
  explicit ComposedSymmetry(const StageJob& job)
      : radii_(std::get<std::vector<double>>(job.stage.params.at("radii"))),
        alpha_(std::get<double>(job.stage.params.at("alpha"))),
        threshold_(static_cast<float>(std::get<double>(job.stage.params.at("beta")) *
                                      std::sqrt(20.0) * job.input.spec.white())),
        smoothed_(radii_.size()) {}

  void operator()(const cv::Mat& image, const cv::Mat& map) {
    cv::Sobel(image, unit_x_, CV_32F, 1, 0);
    cv::Sobel(image, unit_y_, CV_32F, 0, 1);
    cv::magnitude(unit_x_, unit_y_, magnitude_);
    cv::divide(unit_x_, magnitude_, unit_x_);
    cv::divide(unit_y_, magnitude_, unit_y_);

    const int count = static_cast<int>(radii_.size());
    cv::parallel_for_(cv::Range(0, count), [&](const cv::Range& range) {
      // The largest first, which shares the work out evenly.
      for (int i = range.start; i < range.end; ++i) map_radius(count - 1 - i);
    });
    smoothed_[0].copyTo(map);
    for (int i = 1; i < count; ++i) cv::add(map, smoothed_[i], map);
    cv::minMaxLoc(map, nullptr, nullptr, &minimum_at_, &maximum_at_);
  }

 private:
  // Adds to O and M.
  void vote(float radius, cv::Mat1f& counts, cv::Mat1f& sums) const {
    const cv::Rect inside(0, 0, counts.cols, counts.rows);
    for (int y = 0; y < inside.height; ++y) {
      const float* magnitudes = magnitude_[y];
      const float* unit_x = unit_x_[y];
      const float* unit_y = unit_y_[y];
      for (int x = 0; x < inside.width; ++x) {
        const float magnitude = magnitudes[x];
        if (magnitude <= threshold_) continue;
        const cv::Point step(cvRound(radius * unit_x[x]), cvRound(radius * unit_y[x]));
        if (const cv::Point bright = cv::Point(x, y) + step; inside.contains(bright)) {
          counts(bright) += 1;
          sums(bright) += magnitude;
        }
        if (const cv::Point dark = cv::Point(x, y) - step; inside.contains(dark)) {
          counts(dark) -= 1;
          sums(dark) -= magnitude;
        }
      }
    }
  }

  void map_radius(int index) {
    thread_local cv::Mat1f counts;
    thread_local cv::Mat1f sums;
    for (cv::Mat1f* image : {&counts, &sums}) {
      image->create(magnitude_.size());
      *image = cv::Mat1f::zeros(magnitude_.size());
    }
    const double radius = radii_[index];
    vote(static_cast<float>(radius), counts, sums);

    const double k = radius == 1 ? 8 : 9.9;
    cv::absdiff(counts, 0, counts);
    cv::min(counts, k, counts);
    cv::pow(counts, alpha_, counts);
    cv::multiply(sums, counts, sums, std::pow(k, -1 - alpha_) / static_cast<double>(radii_.size()));
    const double sigma = radius / 4;
    const int taps = 2 * static_cast<int>(std::ceil(3 * sigma)) + 1;
    cv::GaussianBlur(sums, smoothed_[index], {taps, taps}, sigma);
  }

  std::vector<double> radii_;
  double alpha_;
  float threshold_;
  cv::Mat1f unit_x_;
  cv::Mat1f unit_y_;
  cv::Mat1f magnitude_;
  std::vector<cv::Mat1f> smoothed_;
  cv::Point minimum_at_;
  cv::Point maximum_at_;
};

}  // namespace

std::vector<Peer> opencv_symmetry_peers(const StageJob& job) {
  return {peer("OpenCV calls", job, ComposedSymmetry(job))};
}

}  // namespace fovea::bench
#endif
