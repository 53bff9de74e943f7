#include "bench/opencv_network_peer.hpp"

#ifdef FOVEA_HAS_OPENCV
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <opencv2/imgproc.hpp>
#include <string>

#include "pipeline/libraries/onnx/session.hpp"

namespace fovea::bench {
namespace {

using ort::api;
using ort::check;

// As the stage has them by default.
constexpr double kPadding = 114;
constexpr double kMinScore = 0.25;
constexpr double kMaxOverlap = 0.45;
constexpr std::array kStrides{8, 16, 32};
constexpr int kFirstClass = 5;  // After the box and the objectness.

double overlap(const Detection& one, const Detection& other) {
  const auto outline = [](const Detection& box) {
    return cv::Rect2d(box.x - box.width / 2, box.y - box.height / 2, box.width, box.height);
  };
  const double shared = (outline(one) & outline(other)).area();
  return shared / (outline(one).area() + outline(other).area() - shared);
}

std::vector<Detection> suppress(std::vector<Detection> candidates) {
  std::ranges::sort(candidates, std::greater(), &Detection::score);
  std::vector<Detection> kept;
  for (const Detection& box : candidates) {
    const auto hides = [&](const Detection& stronger) {
      return stronger.kind == box.kind && overlap(stronger, box) > kMaxOverlap;
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(box);
  }
  return kept;
}

ort::Handle<ort::Session> open_plain_session(const Network& network, Device& device, int threads) {
  const auto environment = ort::environment(threads);
  const auto options = ort::make_session_options();
  if (device.native().cuda) {
    const auto cuda = ort::create<ort::CudaOptions>(api().create_cuda_options);
    const std::string index = std::to_string(info(device).index);
    const char* key = "device_id";
    const char* value = index.c_str();
    check(api().update_cuda_options(cuda.get(), &key, &value, 1));
    check(api().append_cuda_provider(options.get(), cuda.get()));
  }
  return ort::open_session(*environment, network, *options);
}

class YoloxLoop {
 public:
  YoloxLoop(const NetworkRun& run, Device& device, int threads)
      : run_(run),
        session_(open_plain_session(*run.network, device, threads)),
        size_(static_cast<int>(run.input.shape[3]), static_cast<int>(run.input.shape[2])),
        padded_(size_, CV_8UC3, cv::Scalar::all(kPadding)),
        tensor_(3 * size_.height, size_.width),
        cells_(static_cast<int>(run.outputs[0].shape[1]),
               static_cast<int>(run.outputs[0].shape[2])),
        input_(ort::wrap_tensor(*ort::make_memory_info("Cpu"), run.input, tensor_.data)),
        output_(ort::wrap_tensor(*ort::make_memory_info("Cpu"), run.outputs[0], cells_.data)) {
    cv::setNumThreads(threads);
  }

  std::vector<Detection> detect(const ConstImageView& frame) {
    const cv::Mat image(frame.spec.height, frame.spec.width, CV_8UC3,
                        const_cast<std::byte*>(frame.data[0]), frame.stride[0]);
    const double ratio = std::min(1.0 * size_.width / image.cols, 1.0 * size_.height / image.rows);
    const cv::Rect filled(0, 0, static_cast<int>(image.cols * ratio),
                          static_cast<int>(image.rows * ratio));
    cv::resize(image, padded_(filled), filled.size());
    cv::split(padded_, planes_.data());
    for (int plane = 0; plane < 3; ++plane) {
      planes_[plane].convertTo(tensor_.rowRange(plane * size_.height, (plane + 1) * size_.height),
                               CV_32F);
    }
    const char* input_name = run_.input.name.c_str();
    const char* output_name = run_.outputs[0].name.c_str();
    const ort::Value* input = input_.get();
    ort::Value* output = output_.get();
    check(api().run(session_.get(), nullptr, &input_name, &input, 1, &output_name, 1, &output));
    return suppress(candidates(ratio));
  }

 private:
  std::vector<Detection> candidates(double ratio) const {
    std::vector<Detection> found;
    int row = 0;
    for (const int stride : kStrides) {
      const int columns = size_.width / stride;
      const double scale = stride / ratio;
      for (int at = 0; at < columns * (size_.height / stride); ++at) {
        const float* cell = cells_[row++];
        const float objectness = cell[kFirstClass - 1];
        if (objectness < kMinScore) continue;
        const float* best = std::max_element(cell + kFirstClass, cell + cells_.cols);
        if (objectness * *best < kMinScore) continue;
        const cv::Point2d place = cv::Point(at % columns, at / columns);
        found.push_back({(cell[0] + place.x) * scale, (cell[1] + place.y) * scale,
                         std::exp(cell[2]) * scale, std::exp(cell[3]) * scale,
                         static_cast<int>(best - cell - kFirstClass), objectness * *best});
      }
    }
    return found;
  }

  NetworkRun run_;
  ort::Handle<ort::Session> session_;
  cv::Size size_;
  cv::Mat padded_;
  std::array<cv::Mat, 3> planes_;
  cv::Mat1f tensor_;
  cv::Mat1f cells_;
  ort::Handle<ort::Value> input_;
  ort::Handle<ort::Value> output_;
};

}  // namespace

Detector opencv_network_peer(const NetworkRun& run, Device& device, int threads) {
  return std::bind_front(&YoloxLoop::detect, std::make_shared<YoloxLoop>(run, device, threads));
}

}  // namespace fovea::bench
#else
fovea::bench::Detector fovea::bench::opencv_network_peer(const NetworkRun& /*run*/,
                                                         Device& /*device*/, int /*threads*/) {
  return {};
}
#endif
