#include "bench/pixel_cases.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "bench/opencv_image.hpp"

namespace fovea::bench {

std::vector<Peer> opencv_medians(const PeerJob& job) {
  return {peer("cv::medianBlur", job, [size = job.size](const cv::Mat& in, const cv::Mat& out) {
    cv::medianBlur(in, out, size);
  })};
}

std::vector<Peer> opencv_range_masks(const PeerJob& job) {
  const ImageSpec spec = job.input.spec;
  if (job.task == Task::level_range) {
    return {peer("cv::inRange", job, [spec](const cv::Mat& in, const cv::Mat& out) {
      cv::inRange(in, cv::Scalar::all(lowest_level(spec)), cv::Scalar::all(highest_level(spec)),
                  out);
    })};
  }
  const cv::Scalar low(std::ceil(kHsvLow[0] / 2), std::ceil(kHsvLow[1]), std::ceil(kHsvLow[2]));
  const cv::Scalar high(std::floor(kHsvHigh[0] / 2), kHsvHigh[1], std::floor(kHsvHigh[2]));
  return {peer(
      "cv::cvtColor + inRange", job,
      [=, rgb = cv::Mat(), hsv = cv::Mat()](const cv::Mat& in, const cv::Mat& out) mutable {
        if (spec.format == PixelFormat::nv12) {
          cv::cvtColor(in, rgb, cv::COLOR_YUV2RGB_NV12);
        } else if (spec.format == PixelFormat::bayer_rggb8) {
          cv::cvtColor(in, rgb, cv::COLOR_BayerBG2RGB);
        } else {
          rgb = in;
        }
        cv::cvtColor(rgb, hsv, is_blue_first(spec.format) ? cv::COLOR_BGR2HSV : cv::COLOR_RGB2HSV);
        cv::inRange(hsv, low, high, out);
      })};
}

}  // namespace fovea::bench
#endif
