#include "base/error.hpp"
#include "bench/stage_peer.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <opencv2/imgproc.hpp>

#include "bench/opencv_image.hpp"
#include "bench/pixel_cases.hpp"
#include "bench/warp_cases.hpp"

namespace fovea::bench {
namespace {

// It keeps its working images from call to call.
struct SobelMagnitude {
  void operator()(const cv::Mat& in, const cv::Mat& out) {
    cv::Sobel(in, x, CV_32F, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE);
    cv::Sobel(in, y, CV_32F, 0, 1, 3, 1, 0, cv::BORDER_REPLICATE);
    cv::magnitude(x, y, out);
  }

  cv::Mat x;
  cv::Mat y;
};

// Both components in one pass, as 16-bit integers.
struct SpatialGradientMagnitude {
  void operator()(const cv::Mat& in, const cv::Mat& out) {
    cv::spatialGradient(in, whole_x, whole_y, 3, cv::BORDER_REPLICATE);
    whole_x.convertTo(x, CV_32F);
    whole_y.convertTo(y, CV_32F);
    cv::magnitude(x, y, out);
  }

  cv::Mat whole_x;
  cv::Mat whole_y;
  cv::Mat x;
  cv::Mat y;
};

template <typename Gradient>
Peer chain(const std::string& gradient_name, const PeerJob& job) {
  return peer("cv::cvtColor, GaussianBlur, " + gradient_name + ", magnitude", job,
              [gray = cv::Mat(), blurred = cv::Mat(), gradient = Gradient()](
                  const cv::Mat& in, const cv::Mat& out) mutable {
                cv::cvtColor(in, gray, cv::COLOR_RGB2GRAY);
                cv::GaussianBlur(gray, blurred, {kChainTaps, kChainTaps}, kChainSigma, kChainSigma,
                                 cv::BORDER_REPLICATE);
                gradient(blurred, out);
              });
}

Peer morphology(const PeerJob& job) {
  constexpr std::array kShapes{cv::MORPH_RECT, cv::MORPH_ELLIPSE, cv::MORPH_CROSS};
  const cv::Mat element =
      cv::getStructuringElement(kShapes[static_cast<int>(job.shape)], {job.size, job.size});
  const bool dilates = job.task == Task::dilate;
  return peer(dilates ? "cv::dilate" : "cv::erode", job,
              [=](const cv::Mat& in, const cv::Mat& out) {
                cv::morphologyEx(in, out, dilates ? cv::MORPH_DILATE : cv::MORPH_ERODE, element);
              });
}

}  // namespace

std::vector<Peer> opencv_peers(const PeerJob& job, int threads) {
  cv::setNumThreads(threads);
  const int count = static_cast<int>(job.taps.size());
  switch (job.task) {
    case Task::to_i420: {
      std::vector<Peer> peers = libyuv_peers(job.input, job.output, threads);
      peers.push_back(peer("cv::cvtColor", job, [](const cv::Mat& in, const cv::Mat& out) {
        cv::cvtColor(in, out, cv::COLOR_RGB2YUV_I420);
      }));
      return peers;
    }
    case Task::to_nv12:
      return libyuv_peers(job.input, job.output, threads);
    case Task::sobel_magnitude:
      return {peer("cv::Sobel twice + magnitude", job, SobelMagnitude())};
    case Task::chain:
      return {chain<SobelMagnitude>("Sobel twice", job),
              chain<SpatialGradientMagnitude>("spatialGradient", job)};
    case Task::dilate:
    case Task::erode:
      return {morphology(job)};
    case Task::median:
      return opencv_medians(job);
    case Task::hsv_range:
    case Task::level_range:
      return opencv_range_masks(job);
    case Task::warp:
      return opencv_warp_peers(job);
    case Task::stats:
      return {};
    case Task::filter:
      return {peer("cv::sepFilter2D", job,
                   [taps = job.taps](const cv::Mat& in, const cv::Mat& out) {
                     cv::sepFilter2D(in, out, -1, taps, taps, {-1, -1}, 0, cv::BORDER_REPLICATE);
                   }),
              peer("cv::GaussianBlur", job, [count](const cv::Mat& in, const cv::Mat& out) {
                const double sigma = sigma_for_taps(count);
                cv::GaussianBlur(in, out, {count, count}, sigma, sigma, cv::BORDER_REPLICATE);
              })};
  }
  return {};
}

}  // namespace fovea::bench

#else

std::vector<fovea::bench::Peer> fovea::bench::opencv_peers(const PeerJob& /*job*/,
                                                           int /*threads*/) {
  throw Error("this benchmark was built without OpenCV");
}

#endif
