#include "bench/warp_cases.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <opencv2/imgproc.hpp>

#include "bench/opencv_image.hpp"

namespace fovea::bench {
namespace {

// With maps that are ready, in OpenCV's fastest form.
Peer fixed_point_remap(const PeerJob& job, const warp::Geometry& geometry) {
  PositionMaps maps(geometry);
  const cv::Size size(geometry.output.width, geometry.output.height);
  cv::Mat whole;
  cv::Mat fractions;
  cv::convertMaps(cv::Mat(size, CV_32F, maps.x.data()), cv::Mat(size, CV_32F, maps.y.data()), whole,
                  fractions, CV_16SC2);
  return peer("cv::remap", job, [=](const cv::Mat& in, const cv::Mat& out) {
    cv::remap(in, out, whole, fractions, cv::INTER_LINEAR);
  });
}

}  // namespace

std::vector<Peer> opencv_warp_peers(const PeerJob& job) {
  constexpr int kFlags = static_cast<int>(cv::INTER_LINEAR) | cv::WARP_INVERSE_MAP;
  const warp::Geometry geometry = geometry_of(job);
  const cv::Matx33d m(geometry.to_input.m.data());
  if (geometry.moves_whole_pixels() && m(0, 0) == 0) {
    return {peer("cv::rotate", job, [](const cv::Mat& in, const cv::Mat& out) {
      cv::rotate(in, out, cv::ROTATE_90_CLOCKWISE);
    })};
  }
  if (geometry.moves_whole_pixels()) {
    return {peer("cv::flip", job, [=](const cv::Mat& in, const cv::Mat& out) {
      cv::flip(in, out, m(0, 0) < 0 ? 1 : 0);
    })};
  }
  std::vector<Peer> peers{fixed_point_remap(job, geometry)};
  if (geometry.to_input.lens) return peers;
  if (m(2, 0) == 0 && m(2, 1) == 0) {
    peers.push_back(peer("cv::warpAffine", job, [=](const cv::Mat& in, const cv::Mat& out) {
      cv::warpAffine(in, out, m.get_minor<2, 3>(0, 0), out.size(), kFlags);
    }));
  } else {
    peers.push_back(peer("cv::warpPerspective", job, [=](const cv::Mat& in, const cv::Mat& out) {
      cv::warpPerspective(in, out, m, out.size(), kFlags);
    }));
  }
  return peers;
}

}  // namespace fovea::bench
#endif
