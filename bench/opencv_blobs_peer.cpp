#include "base/error.hpp"
#include "bench/blobs_bench.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <opencv2/imgproc.hpp>

#include "bench/opencv_image.hpp"

namespace fovea::bench {

std::vector<BlobsPeer> opencv_blobs_peers(const ImageLayout& mask, int threads) {
  cv::setNumThreads(threads);
  const auto by = [&](const std::string& name, int algorithm) -> BlobsPeer {
    return {"cv::connectedComponentsWithStats " + name,
            [=, labels = cv::Mat(), stats = cv::Mat(),
             centroids = cv::Mat()](const Buffer& pixels) mutable -> std::size_t {
              constexpr int kConnectivity = 8;
              const int with_background = cv::connectedComponentsWithStats(
                  wrap(pixels, mask), labels, stats, centroids, kConnectivity, CV_32S, algorithm);
              return with_background - 1;
            }};
  };
  return {by("DEFAULT", cv::CCL_DEFAULT), by("WU", cv::CCL_WU)};
}

}  // namespace fovea::bench

#else

std::vector<fovea::bench::BlobsPeer> fovea::bench::opencv_blobs_peers(const ImageLayout& /*mask*/,
                                                                      int /*threads*/) {
  throw Error("this benchmark was built without OpenCV");
}

#endif
