#include "kernels/warp/warp_geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace fovea::warp {
namespace {

using Numbers = std::vector<double>;
using Corners = std::array<Point, 4>;

constexpr std::size_t kAffineNumbers = 6;
constexpr std::size_t kFisheyeCoefficients = 4;

[[noreturn]] void refuse(const std::string& key, const std::string& reason) {
  throw SettingError(key, "warp: " + reason);
}

bool is_zero(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return number == 0; });
}

// The last row may be left out.
Matrix3 to_matrix(const Numbers& numbers) {
  Matrix3 m = kIdentity3;
  std::ranges::copy(numbers, m.begin());
  return m;
}

Matrix3 divided(Matrix3 m, double divisor) {
  // Adding zero turns -0 into 0.
  for (double& entry : m) entry = entry / divisor + 0.0;
  return m;
}

double determinant(const Matrix3& m) { return multiply(m, adjugate(m))[0]; }

// Whatever the scale of its rows and columns.
bool is_singular(const Matrix3& m) {
  constexpr double kCancellation = 1e-10;
  double terms = 0;
  for (int column = 0; column < 3; ++column) {
    const int next = (column + 1) % 3;
    const int last = (column + 2) % 3;
    terms += std::abs(m[column]) *
             (std::abs(m[3 + next] * m[6 + last]) + std::abs(m[3 + last] * m[6 + next]));
  }
  return !std::isnormal(terms) || std::abs(determinant(m)) <= kCancellation * terms;
}

double depth(const Matrix3& m, Point p) { return m[6] * p.x + m[7] * p.y + m[8]; }

Point centre_of(const ImageSpec& spec) { return {(spec.width - 1) / 2.0, (spec.height - 1) / 2.0}; }

Corners to_corners(const Numbers& xy) {
  return {{{xy[0], xy[1]}, {xy[2], xy[3]}, {xy[4], xy[5]}, {xy[6], xy[7]}}};
}

// Twice the area of the triangle at a corner, whose sign tells which way the outline turns there.
double turn_at(const Corners& corners, int index) {
  const Point from = corners[(index + 3) % 4];
  const Point at = corners[index];
  const Point to = corners[(index + 1) % 4];
  return (at.x - from.x) * (to.y - at.y) - (at.y - from.y) * (to.x - at.x);
}

void check_matrix(const Params& params, const std::string& key, bool may_be_affine = false) {
  const Numbers& numbers = params.list(key);
  const bool is_affine = may_be_affine && numbers.size() == kAffineNumbers;
  if (numbers.size() != kIdentity3.size() && !is_affine) {
    refuse(key, fmt::format("'{}' takes the 9 numbers of a 3x3 matrix, row by row, not {}", key,
                            numbers.size()));
  }
  if (is_singular(to_matrix(numbers))) {
    refuse(key, fmt::format("'{}' is singular: it would flatten the image to a line", key));
  }
}

void check_corners(const Numbers& numbers) {
  if (numbers.size() != 2 * Corners().size()) {
    refuse("corners",
           fmt::format("'corners' takes the x and y of 4 points, not {} numbers", numbers.size()));
  }
  const Corners corners = to_corners(numbers);
  for (int index = 1; index < 4; ++index) {
    if (turn_at(corners, index) * turn_at(corners, 0) > 0) continue;
    refuse("corners", "'corners' must go round a convex shape, in order from the top left corner");
  }
}

bool is_fisheye(const Params& params) {
  return params.flag("fisheye") || params.text("distortion_model") == "equidistant";
}

void check_calibration(const Params& params) {
  if (is_zero(params.list("camera_matrix"))) {
    refuse("camera_matrix", "a lens needs a 'calibration' file, or a 'camera_matrix'");
  }
  check_matrix(params, "camera_matrix");
  check_matrix(params, "rectification");
  if (!is_zero(params.list("projection"))) check_matrix(params, "projection");
  const Numbers& size = params.list("calibration_size");
  if (!is_zero(size) && size.size() != 2) {
    refuse("calibration_size", "'calibration_size' takes a width and a height");
  }
  const std::span distortion(params.list("distortion"));
  if (is_fisheye(params) &&
      !is_zero(distortion.subspan(std::min(kFisheyeCoefficients, distortion.size())))) {
    refuse("distortion", fmt::format("a fisheye lens has {} distortion coefficients, not {}",
                                     kFisheyeCoefficients, distortion.size()));
  }
}

// Sides that are not given are the natural ones.
ImageSpec sized(ImageSpec spec, const Params& params, double natural_width, double natural_height) {
  const auto side = [&](const char* key, double natural) {
    const auto given = static_cast<double>(params.integer(key));
    return given != 0 ? given : std::max(natural, 1.0);
  };
  const double width = side("width", natural_width);
  const double height = side("height", natural_height);
  if (std::max(width, height) > kMaxImageSide || width * height > kMaxImagePixels) {
    throw UsageError(
        "warp: the image would be {}x{}, but a side may be at most {} and the whole at most {} "
        "pixels; set a smaller width and height",
        width, height, kMaxImageSide, kMaxImagePixels);
  }
  spec.width = static_cast<int>(width);
  spec.height = static_cast<int>(height);
  return spec;
}

// A rotation or a flip about the centre. The natural size holds the whole image.
Geometry turned(const ImageSpec& input, const Params& params) {
  const double angle_deg = params.number("rotate");
  const bool is_exact = std::fmod(angle_deg, 90) == 0;
  const auto snapped = [&](double value) { return is_exact ? std::round(value) : value; };
  const double cosine = snapped(std::cos(angle_deg * std::numbers::pi / 180));
  const double sine = snapped(std::sin(angle_deg * std::numbers::pi / 180));
  const auto extent = [&](int along, int across) {
    return std::ceil(along * std::abs(cosine) + across * std::abs(sine) - kRoundingSlack);
  };
  const ImageSpec output =
      sized(input, params, extent(input.width, input.height), extent(input.height, input.width));

  const std::string& flip = params.text("flip");
  const double x_sign = flip == "horizontal" || flip == "both" ? -1 : 1;
  const double y_sign = flip == "vertical" || flip == "both" ? -1 : 1;
  Matrix3 m{x_sign * cosine, sine, 0, -sine, y_sign * cosine, 0, 0, 0, 1};
  const Point reached = Transform::project(m, centre_of(output));
  m[2] = snapped(centre_of(input).x - reached.x);
  m[5] = snapped(centre_of(input).y - reached.y);
  return {input, output, {divided(m, 1)}};
}

// A matrix and its negative are the same map, so neither says which side of the horizon is the
// front. It is the side of the output's centre if that shows the input, or else the input's centre.
Geometry projected(const ImageSpec& input, const Params& params) {
  const ImageSpec output = sized(input, params, input.width, input.height);
  const Matrix3 forward = to_matrix(params.list("matrix"));
  const Matrix3 m = adjugate(forward);
  const Point shown = Transform::project(m, centre_of(output));
  const bool shows_input =
      shown.x > -1 && shown.x < input.width && shown.y > -1 && shown.y < input.height;
  const double front = shows_input ? depth(m, centre_of(output))
                                   : depth(forward, centre_of(input)) * determinant(forward);
  const double scale = std::max({std::abs(m[6]), std::abs(m[7]), std::abs(m[8])});
  return {input, output, {divided(m, std::copysign(scale, front))}};
}

// The corners become the outer corners of the image. Its natural sides are the mean lengths.
Geometry from_corners(const ImageSpec& input, const Params& params) {
  const Corners corners = to_corners(params.list("corners"));
  const auto length = [&](int from, int to) {
    return std::hypot(corners[to].x - corners[from].x, corners[to].y - corners[from].y);
  };
  const ImageSpec output = sized(input, params, std::round((length(0, 1) + length(3, 2)) / 2),
                                 std::round((length(0, 3) + length(1, 2)) / 2));
  // From the unit square. Each corner's w is in proportion to the triangle at the opposite one.
  const double right = turn_at(corners, 3) / turn_at(corners, 2);
  const double down = turn_at(corners, 1) / turn_at(corners, 2);
  const auto [x, y] = corners[0];
  const Transform from_square{{right * corners[1].x - x, down * corners[3].x - x, x,  //
                               right * corners[1].y - y, down * corners[3].y - y, y,  //
                               right - 1, down - 1, 1}};
  const Transform to_square = Transform::scale_and_shift(1.0 / output.width, 1.0 / output.height,
                                                         0.5 / output.width, 0.5 / output.height);
  return {input, output, from_square * to_square};
}

// Another size than the input's adds to all sides alike, or takes from them.
Geometry undistorted(const ImageSpec& input, const Params& params) {
  const Numbers& size = params.list("calibration_size");
  if (!is_zero(size) && (size[0] != input.width || size[1] != input.height)) {
    throw UsageError(
        "warp: the calibration is for {}x{} frames, but this image is {}x{}; calibrate at this "
        "size, and put warp before any crop or resize",
        size[0], size[1], input.width, input.height);
  }
  const ImageSpec output = sized(input, params, input.width, input.height);
  const Matrix3 camera = to_matrix(params.list("camera_matrix"));
  const Numbers& projection = params.list("projection");
  const Matrix3 from_rays = multiply(is_zero(projection) ? camera : to_matrix(projection),
                                     to_matrix(params.list("rectification")));
  Lens lens{.model = is_fisheye(params) ? LensModel::fisheye : LensModel::brown_conrady,
            .before = divided(adjugate(from_rays), determinant(from_rays)),
            .after = camera};
  std::ranges::copy(params.list("distortion"), lens.coefficients.begin());
  Transform to_input{multiply(lens.after, lens.before)};
  if (is_fisheye(params) || !is_zero(lens.coefficients)) to_input.lens = lens;
  const Transform shift =
      Transform::scale_and_shift(1, 1, std::trunc((input.width - output.width) / 2.0),
                                 std::trunc((input.height - output.height) / 2.0));
  return {input, output, to_input * shift};
}

bool has_matrix(const Params& params) {
  return !std::ranges::equal(params.list("matrix"), kIdentity3);
}

}  // namespace

std::optional<Point> Geometry::position(double x, double y) const {
  if (!(depth(to_input.m, {x, y}) > 0)) return std::nullopt;
  return to_input({x, y});
}

bool Geometry::moves_whole_pixels() const {
  const Matrix3& m = to_input.m;
  const auto is_whole = [](double entry) { return entry == std::round(entry); };
  return !to_input.lens && std::ranges::all_of(m, is_whole) && m[6] == 0 && m[7] == 0 &&
         m[8] == 1 && std::abs(m[0]) + std::abs(m[1]) == 1 && std::abs(m[3]) + std::abs(m[4]) == 1;
}

bool has_corners(const Params& params) { return params.list("corners") != Numbers{0}; }

bool has_calibration(const Params& params) {
  return !params.text("calibration").empty() || !is_zero(params.list("camera_matrix")) ||
         !is_zero(params.list("distortion"));
}

void check_params(const Params& params) {
  std::vector<std::string> given;
  if (params.number("rotate") != 0) given.emplace_back("rotate");
  if (params.text("flip") != "none") given.emplace_back("flip");
  if (has_matrix(params)) given.emplace_back("matrix");
  if (has_corners(params)) given.emplace_back("corners");
  if (has_calibration(params)) given.emplace_back("calibration");
  if (given.size() > 1) {
    refuse(given[1], fmt::format("'{}' and '{}' cannot be combined; use a warp stage for each",
                                 given[0], given[1]));
  }
  check_matrix(params, "matrix", true);
  if (has_corners(params)) check_corners(params.list("corners"));
  if (has_calibration(params)) check_calibration(params);
  if (params.text("unit").empty()) refuse("unit", "'unit' must be a name, such as mm");
}

Geometry make_geometry(const ImageSpec& input, const Params& params) {
  if (has_calibration(params)) return undistorted(input, params);
  if (has_corners(params)) return from_corners(input, params);
  return has_matrix(params) ? projected(input, params) : turned(input, params);
}

double fill_level(PixelFormat format, const Params& params) {
  const double fill = params.number("fill");
  if (has_float_samples(format)) return static_cast<float>(fill);
  return std::round(std::clamp<double>(fill, 0, ImageSpec{format}.white()));
}

}  // namespace fovea::warp
