#include "base/error.hpp"
#include "bench/regions_bench.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <array>
#include <memory>

#include "bench/opencv_image.hpp"

namespace fovea::bench {

// OpenCV runs these functions on one thread, so the regions are shared out among its threads.
std::vector<RegionsPeer> opencv_regions_peers(const RegionsJob& job, int threads) {
  cv::setNumThreads(threads);
  const auto peer_with = [&](const char* name, bool sums_differences) {
    const auto differences = std::make_shared<std::vector<cv::Mat>>(job.boxes.size());
    const auto run = [=](const Buffer& last, const Buffer& input, const Buffer& results) {
      cv::parallel_for_({0, static_cast<int>(job.boxes.size())}, [&](const cv::Range& range) {
        for (int index = range.start; index < range.end; ++index) {
          const RegionBox& box = job.boxes[index];
          const cv::Rect area(box.left, box.top, box.width, box.height);
          const cv::Mat before = wrap(last, job.input)(area);
          const cv::Mat now = wrap(input, job.input)(area);
          const cv::Mat mask =
              box.mask.empty() ? cv::Mat() : cv::Mat(box.mask).reshape(1, box.height);
          auto& [level, motion] = reinterpret_cast<std::array<double, 2>*>(results.host)[index];
          level = cv::mean(now, mask)[0];
          if (sums_differences) {
            motion = cv::norm(now, before, cv::NORM_L1, mask);
          } else {
            cv::absdiff(now, before, (*differences)[index]);
            motion = cv::mean((*differences)[index], mask)[0];
          }
        }
      });
    };
    return RegionsPeer{name, run, sums_differences};
  };
  return {peer_with("cv::mean + absdiff + mean", false), peer_with("cv::mean + norm", true)};
}

}  // namespace fovea::bench

#else

std::vector<fovea::bench::RegionsPeer> fovea::bench::opencv_regions_peers(const RegionsJob& /*job*/,
                                                                          int /*threads*/) {
  throw Error("this benchmark was built without OpenCV");
}

#endif
