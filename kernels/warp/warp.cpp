#include "kernels/warp/warp.hpp"

#include <optional>
#include <vector>

#include "base/error.hpp"

namespace fovea {
namespace warp {
namespace {

constexpr double kLargestEntry = 1e12;
constexpr double kFarthestCorner = 1e6;
constexpr double kLargestFill = 1e9;

bool stays_inside(const Geometry& geometry) {
  const auto is_inside = [&](double x, double y) {
    const Point p = geometry.to_input({x, y});
    return p.x >= 0 && p.x < geometry.input.width && p.y >= 0 && p.y < geometry.input.height;
  };
  return is_inside(0, 0) && is_inside(geometry.output.width - 1, geometry.output.height - 1);
}

bool changes_nothing(const ImageSpec& input, const Params& params) {
  const Geometry geometry = make_geometry(input, params);
  return accepts(Reads::gray_or_rgb, input.format) && geometry.output == input &&
         geometry.to_input.is_identity();
}

std::unique_ptr<Operation> make(const StageInput& input, const Params& params) {
  const Geometry geometry = make_geometry(input.spec, params);
  if (geometry.to_input.lens && input.to_source.lens) {
    throw UsageError(
        "{}: an earlier stage has undistorted this image already; a chain of stages "
        "can have one calibration",
        input.stage_name);
  }
  const bool is_exact = geometry.moves_whole_pixels();
  if (is_exact && stays_inside(geometry)) return make_reorient(geometry);
  return make_resample(
      geometry, is_exact ? Interpolation::nearest : params.choice<Interpolation>("interpolation"),
      fill_level(input.spec.format, params));
}

std::optional<PlaneScale> plane_scale(const Params& params) {
  const double pixel_size = params.number("pixel_size");
  // The first corner is the plane's origin, and lies half a pixel from the first centre.
  const double origin = has_corners(params) ? pixel_size / 2 : 0;
  return PlaneScale{params.text("unit"), pixel_size, {origin, origin}};
}

std::vector<ParamSpec> param_specs() {
  const std::vector<double> identity(kIdentity3.begin(), kIdentity3.end());
  const auto matrix = [](const char* name, const std::vector<double>& value, const char* help) {
    return ParamSpec::numbers(name, value, -kLargestEntry, kLargestEntry, kIdentity3.size(), help);
  };
  return {
      ParamSpec::number("rotate", 0, -360, 360, "Degrees to turn clockwise about the centre."),
      ParamSpec::choice("flip", {"none", "horizontal", "vertical", "both"},
                        "Swap left and right (horizontal), top and bottom (vertical), or both."),
      matrix("matrix", identity,
             "A 3x3 homography from input to output pixels, row by row; 6 numbers for an affine "
             "map."),
      ParamSpec::numbers("corners", {0}, -kFarthestCorner, kFarthestCorner, 8,
                         "The x and y of the input's points that become the top left, top right, "
                         "bottom right and bottom left corner; 0 for none."),
      ParamSpec::integer("width", 0, 0, kMaxImageSide, "The output's width; 0 is automatic."),
      ParamSpec::integer("height", 0, 0, kMaxImageSide, "The output's height; 0 is automatic."),
      ParamSpec::choice("interpolation", {"linear", "nearest"},
                        "Blend four pixels (linear), or copy one, as for a mask (nearest)."),
      ParamSpec::number("fill", 0, -kLargestFill, kLargestFill,
                        "The level of all that lies outside the input."),
      ParamSpec::number("pixel_size", 1, 1e-9, 1e9,
                        "The side of an output pixel in `unit`, for later stages' plane_ columns."),
      ParamSpec::text("unit", "px", "The unit of later stages' plane_ columns, such as mm."),
      ParamSpec::flag("fisheye", false,
                      "The calibration is a fisheye one, although its file does not say so."),
      ParamSpec::text("calibration", "",
                      "A lens calibration file from OpenCV or ROS, to undistort with.",
                      TextKind::data_file),
      matrix("camera_matrix", {0}, "The camera's 3x3 matrix; 0 for no lens."),
      ParamSpec::numbers("distortion", {0}, -kLargestEntry, kLargestEntry,
                         Lens().coefficients.size(),
                         "The lens's distortion coefficients, in OpenCV's order."),
      ParamSpec::choice("distortion_model", {"brown_conrady", "equidistant"},
                        "OpenCV's usual model, or its fisheye model."),
      matrix("rectification", identity, "The 3x3 rotation of a stereo camera."),
      matrix("projection", {0}, "The output's 3x3 camera matrix; 0 keeps the input's."),
      ParamSpec::integers("calibration_size", {0}, 0, kMaxImageSide, 2,
                          "The width and height that were calibrated; 0 allows any."),
  };
}

}  // namespace
}  // namespace warp

StageType warp_stage() {
  return {
      .name = "warp",
      .help =
          "Rotates, flips, corrects perspective or undistorts a lens. Later results stay in "
          "source pixels, and gain columns in the warped plane's units.",
      .params = warp::param_specs(),
      // On a step from black to white, by the rounding of positions that tile_map.hpp describes.
      .tolerance = {.levels = 3, .relative = 4e-3},
      .reads = [](const Params&) { return Reads::gray_or_rgb; },
      .check = warp::check_params,
      .does_nothing = warp::changes_nothing,
      .make = warp::make,
      .reference = warp::reference,
      .read_data_file = warp::read_calibration,
      .plane_scale = warp::plane_scale,
  };
}

}  // namespace fovea
