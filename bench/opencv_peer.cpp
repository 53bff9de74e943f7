#include "bench/peer.hpp"
#include "kernels/core/error.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <opencv2/imgproc.hpp>

namespace fovea::bench {
namespace {

cv::Mat wrap(const Buffer& buffer, const ImageLayout& layout) {
  const ImageSpec& spec = layout.spec;
  const int depth = spec.format == PixelFormat::float32 ? CV_32F : CV_8U;
  const int rows = spec.format == PixelFormat::i420 ? spec.height * 3 / 2 : spec.height;
  return {rows, spec.width, CV_MAKETYPE(depth, info(spec.format).channels), buffer.host,
          layout.stride[0]};
}

template <typename Work>
Peer peer(std::string name, const PeerJob& job, Work work) {
  return {std::move(name), [=](const Buffer& in, const Buffer& out) mutable {
            work(wrap(in, job.input), wrap(out, job.output));
          }};
}

}  // namespace

std::vector<Peer> opencv_peers(const PeerJob& job, int threads) {
  cv::setNumThreads(threads);
  const int count = static_cast<int>(job.taps.size());
  switch (job.task) {
    case Task::to_i420:
      return {peer("cv::cvtColor", job, [](const cv::Mat& in, const cv::Mat& out) {
        cv::cvtColor(in, out, cv::COLOR_RGB2YUV_I420);
      })};
    case Task::to_nv12:
      return {};
    case Task::sobel_magnitude:
      return {peer("cv::Sobel twice + magnitude", job,
                   [x = cv::Mat(), y = cv::Mat()](const cv::Mat& in, const cv::Mat& out) mutable {
                     cv::Sobel(in, x, CV_32F, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE);
                     cv::Sobel(in, y, CV_32F, 0, 1, 3, 1, 0, cv::BORDER_REPLICATE);
                     cv::magnitude(x, y, out);
                   })};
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
