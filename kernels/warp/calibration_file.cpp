// Camera calibrations as OpenCV's programs and ROS save them. cv::FileStorage parses the text.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>
#include <map>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/warp/storage_text.hpp"
#include "kernels/warp/warp.hpp"

namespace fovea::warp {
namespace {

using Numbers = std::vector<double>;
using Names = std::initializer_list<const char*>;

constexpr std::size_t kMatrixNumbers = 9;
constexpr std::size_t kProjectionNumbers = 12;

bool is_zero(double number) { return number == 0; }

// A matrix with its `data`, a list, or a list of rows.
// NOLINTNEXTLINE(misc-no-recursion): `levels` limits the depth.
void append_numbers(const cv::FileNode& node, const std::string& key, Numbers& numbers,
                    int levels = 3) {
  if (levels > 0 && node.isMap() && !node["data"].empty()) {
    return append_numbers(node["data"], key, numbers, levels - 1);
  }
  if (levels > 0 && node.isSeq()) {
    for (const cv::FileNode& item : node) append_numbers(item, key, numbers, levels - 1);
    return;
  }
  if (!(node.isInt() || node.isReal()) || !std::isfinite(node.real())) {
    throw Error("its '{}' must hold only numbers", key);
  }
  numbers.push_back(node.real());
}

// A file's entries, by names in lower case and without underscores.
class Entries {
 public:
  explicit Entries(const cv::FileNode& root) {
    if (!root.isMap()) return;
    for (const cv::FileNode& node : root) {
      std::string name = lower_case(node.name());
      std::erase_if(name, [](char letter) { return letter == '_' || letter == '-'; });
      nodes_.emplace(name, node);
    }
  }

  std::optional<cv::FileNode> find(Names names) const {
    for (const char* name : names) {
      if (const auto found = nodes_.find(name); found != nodes_.end()) return found->second;
    }
    return std::nullopt;
  }

  // Empty if there is no such entry.
  Numbers numbers(Names names) const {
    Numbers numbers;
    if (const auto node = find(names)) append_numbers(*node, node->name(), numbers);
    return numbers;
  }

  // The same for a 3x3 matrix, or the left part of a 3x4 one. ROS writes zeros for "unknown".
  Numbers matrix(Names names) const {
    Numbers entries = numbers(names);
    if (std::ranges::all_of(entries, is_zero)) return {};
    if (entries.size() == kProjectionNumbers) {
      for (const int last_in_row : {11, 7, 3}) entries.erase(entries.begin() + last_in_row);
    }
    if (entries.size() == kMatrixNumbers) return entries;
    throw Error("its '{}' has {} numbers, not 3x3", find(names).value().name(), entries.size());
  }

 private:
  std::map<std::string, cv::FileNode> nodes_;
};

Numbers read_camera_matrix(const Entries& entries) {
  Numbers camera = entries.matrix(
      {"cameramatrix", "intrinsicmatrix", "cameramat", "k", "mtx", "m", "intrinsics", "intrinsic"});
  if (camera.empty() && entries.find({"m1", "cameramatrix1", "cameramatrixl"})) {
    throw Error(
        "it holds a stereo pair; save one camera as camera_matrix and "
        "distortion_coefficients");
  }
  if (camera.empty()) throw Error("it has no camera_matrix, or one of zeros");
  if (!(camera[0] > 0 && camera[4] > 0) || camera[6] != 0 || camera[7] != 0 || camera[8] != 1) {
    throw Error("its camera matrix must be fx, 0, cx, 0, fy, cy, 0, 0, 1, row by row");
  }
  return camera;
}

Numbers read_distortion(const Entries& entries) {
  const Names names{"distortioncoefficients",
                    "distortioncoeffs",
                    "distcoeffs",
                    "distcoeff",
                    "distcoefs",
                    "distortion",
                    "dist",
                    "d"};
  if (!entries.find(names)) throw Error("it has no distortion_coefficients");
  Numbers distortion = entries.numbers(names);
  const std::size_t count = distortion.size();
  if (std::ranges::count(std::initializer_list<std::size_t>{0, 4, 5, 8, 12, 14}, count) == 0) {
    throw Error("it has {} distortion coefficients, not 4, 5, 8 or 12", count);
  }
  const std::size_t kept = std::clamp<std::size_t>(count, 1, Lens().coefficients.size());
  if (count > kept && !(is_zero(distortion[kept]) && is_zero(distortion[kept + 1]))) {
    throw Error("a tilted sensor is not supported; calibrate without CALIB_TILTED_MODEL");
  }
  distortion.resize(kept);
  return distortion;
}

bool says_fisheye(const Entries& entries) {
  if (const auto flag = entries.find({"fisheyemodel", "fisheye"})) {
    return flag->isString() ? lower_case(flag->string()) == "true" : flag->real() != 0;
  }
  const auto node = entries.find({"distortionmodel", "cameramodel", "model"});
  const std::string model = node && node->isString() ? lower_case(node->string()) : "";
  if (model == "equidistant" || model == "fisheye" || model == "kannala_brandt") return true;
  for (const char* usual : {"", "plumb_bob", "rational_polynomial", "pinhole", "radtan"}) {
    if (model == usual) return false;
  }
  throw Error("its distortion model {:?} is not plumb_bob, rational_polynomial or equidistant",
              model);
}

Numbers read_size(const Entries& entries) {
  Numbers size = entries.numbers({"imagewidth", "width"});
  for (const double height : entries.numbers({"imageheight", "height"})) size.push_back(height);
  if (size.empty()) size = entries.numbers({"imagesize", "cameraresolution", "resolution", "dim"});
  return size.empty() ? Numbers{0} : size;
}

void read_entries(const Entries& entries, ParamMap& params) {
  params["camera_matrix"] = read_camera_matrix(entries);
  params["distortion"] = read_distortion(entries);
  params["distortion_model"] = std::string(says_fisheye(entries) ? "equidistant" : "brown_conrady");
  params["calibration_size"] = read_size(entries);

  // Outside a ROS message, R and P are more likely the camera's pose.
  const bool is_message = entries.find({"distortionmodel"}) && entries.find({"k"});
  const Numbers rectification = entries.matrix({is_message ? "r" : "rectificationmatrix"});
  params["rectification"] =
      rectification.empty() ? Numbers(kIdentity3.begin(), kIdentity3.end()) : rectification;
  const Numbers projection =
      entries.matrix({is_message ? "p" : "projectionmatrix", "newcameramatrix", "newcameramtx"});
  params["projection"] = projection.empty() ? Numbers{0} : projection;
}

}  // namespace

void read_calibration(std::string_view contents, ParamMap& params) {
  const std::string text = storage_text(contents);
  try {
    const cv::FileStorage storage(text, cv::FileStorage::READ | cv::FileStorage::MEMORY);
    read_entries(Entries(storage.root()), params);
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    throw Error("it is not YAML, XML or JSON as OpenCV and ROS write them");
  }
}

}  // namespace fovea::warp
