#include "kernels/blobs/blobs.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "kernels/blobs/components.hpp"
#include "kernels/core/prefetch.hpp"
#include "kernels/linking/linking_operation.hpp"

namespace fovea {
namespace blobs {
namespace {

// No 1080p frame has more.
constexpr int kDefaultMaxBlobs = 1'000'000;
// No 8K frame has more.
constexpr int kLargestMaxBlobs = 10'000'000;
constexpr std::size_t kIdColumn = 0;

// The ellipse that has the same centroid and second moments as the pixels' centres.
OrientedEllipse ellipse_of(const Moments& sums) {
  // Most components of a noisy mask.
  if (sums.area == 1) return {{1.0 * sums.left, 1.0 * sums.top}};
  // About the box's corner the sums are still exact, and small enough not to cancel as doubles.
  const uint64 left = sums.left;
  const uint64 top = sums.top;
  const uint64 x = sums.x - left * sums.area;
  const uint64 y = sums.y - top * sums.area;
  const auto real = [](uint64 sum) { return static_cast<double>(static_cast<std::int64_t>(sum)); };
  const double area = sums.area;
  // The covariances, times the square of the area.
  const double xx = area * real(sums.xx - left * (sums.x + x)) - real(x) * real(x);
  const double xy = area * real(sums.xy - left * y - top * sums.x) - real(x) * real(y);
  const double yy = area * real(sums.yy - top * (sums.y + y)) - real(y) * real(y);

  const double mean = (xx + yy) / 2;
  const double half_difference = (xx - yy) / 2;
  const double spread = std::sqrt(half_difference * half_difference + xy * xy);
  constexpr double kHalfTurnDeg = 180;
  double angle_deg = xx >= yy ? 0 : kHalfTurnDeg / 2;
  if (xy != 0) angle_deg = std::atan2(xy, half_difference) * (kHalfTurnDeg / 2 / std::numbers::pi);
  if (angle_deg < 0)
    angle_deg = std::min(angle_deg + kHalfTurnDeg, std::nexttoward(kHalfTurnDeg, 0));
  const double scale = 2 / area;  // A semi-axis is two standard deviations.
  return {{real(sums.x) / area, real(sums.y) / area},
          scale * std::sqrt(mean + spread),
          scale * std::sqrt(std::max(mean - spread, 0.0)),
          angle_deg};
}

// `left` and `top` are the centre of the first pixel, and the size is measured between edges.
struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
};

Box box_of(const Moments& sums) {
  return {1.0 * sums.left, 1.0 * sums.top, sums.right - sums.left + 1.0,
          sums.bottom - sums.top + 1.0};
}

// The upright box round the mapped corners.
Box map_box(const Transform& transform, const Box& box) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Point low{kInfinity, kInfinity};
  Point high{-kInfinity, -kInfinity};
  for (const double down : {0.0, box.height}) {
    for (const double right : {0.0, box.width}) {
      const Point corner = transform({box.left - 0.5 + right, box.top - 0.5 + down});
      low = {std::min(low.x, corner.x), std::min(low.y, corner.y)};
      high = {std::max(high.x, corner.x), std::max(high.y, corner.y)};
    }
  }
  return {low.x + 0.5, low.y + 0.5, high.x - low.x, high.y - low.y};
}

// It is exact for an affine map, so that areas stay whole numbers after a crop or a flip.
double area_scale(const Transform& transform, Point place) {
  const Matrix3& m = transform.m;
  if (transform.lens || m[6] != 0 || m[7] != 0) return std::pow(transform.magnification(place), 2);
  return std::abs(m[0] * m[4] - m[1] * m[3]) / (m[8] * m[8]);
}

void add_blob(Table& table, const OrientedEllipse& shape, double area, const Box& box) {
  table.add_row(0, shape.centre.x, shape.centre.y, area, box.left, box.top, box.width, box.height,
                shape.a, shape.b, shape.angle_deg);
}

Limits limits_of(const ImageSpec& mask, const Params& params) {
  return {static_cast<int>(params.integer("area_min")),
          static_cast<int>(params.integer("area_max")),
          std::min(static_cast<int>(params.integer("max_blobs")), max_components(mask))};
}

linking::Scene scene_of(const ImageSpec& mask, const Params& params) {
  return {.width = mask.width,
          .height = mask.height,
          .max_detections = static_cast<std::size_t>(limits_of(mask, params).rows),
          .objects_merge = true};
}

class Blobs final : public linking::LinkingOperation {
 public:
  Blobs(const StageInput& input, const Params& params)
      : LinkingOperation(scene_of(input.spec, params), params),
        mask_(input.spec),
        to_source_(input.to_source),
        limits_(limits_of(input.spec, params)) {
    if (tracks()) detections_.reserve(limits_.rows);
  }

  std::optional<ImageSpec> output() const override { return std::nullopt; }

  CpuScratch cpu_scratch() const override { return components_scratch(mask_); }
  void run_cpu(const CpuRun& run) override {
    if (run.wanted.tables) report(find_components(run, limits_), run.tables[0]);
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override { return on_gpu_.recipe(target, limits_); }
  void run_gpu(GpuRun& run) override {
    if (run.wanted().tables) on_gpu_.start(run);
  }
  void collect_gpu(const GpuRun& run) override {
    if (run.wanted().tables) report(on_gpu_.collect(run), run.tables()[0]);
  }

 private:
  void report(const Components& components, Table& table) {
    const bool is_in_source = to_source_.is_identity();
    detections_.clear();
    for (const std::span<const Moments> list : components.lists) {
      for (const Moments& sums : list) {
        prefetch_ahead(&sums, sizeof sums);
        const OrientedEllipse shape = ellipse_of(sums);
        const double area = sums.area;
        if (tracks()) detections_.push_back({.shape = shape, .area = area});
        if (is_in_source) {
          add_blob(table, shape, area, box_of(sums));
        } else {
          add_blob(table, to_source_.map_ellipse(shape),
                   area * area_scale(to_source_, shape.centre), map_box(to_source_, box_of(sums)));
        }
      }
    }
    table.set_truncated(components.truncated);
    link(detections_);
    for (std::size_t row = 0; row < detections_.size(); ++row) {
      table.set(row, kIdColumn, detections_[row].id);
    }
  }

  ImageSpec mask_;
  Transform to_source_;
  Limits limits_;
  GpuComponents on_gpu_;
  std::vector<linking::Detection> detections_;
};

void check_areas(const Params& params) {
  if (params.integer("area_min") <= params.integer("area_max")) return;
  throw SettingError(
      "area_min", fmt::format("blobs: 'area_min' is {}, above 'area_max', which is {}; lower the "
                              "one or raise the other",
                              params.integer("area_min"), params.integer("area_max")));
}

std::vector<TableSpec> declare_table(const Params& params) {
  TableSpec table = blobs_table();
  table.reserved_rows = params.integer("max_blobs");
  return {table};
}

std::vector<ParamSpec> param_specs() {
  return linking::with_linking_params({
      ParamSpec::integer("area_min", 1, 0, kMaxImagePixels,
                         "The smallest blob to report, in pixels of the stage's input."),
      ParamSpec::integer("area_max", kMaxImagePixels, 1, kMaxImagePixels,
                         "The largest blob to report, in pixels of the stage's input."),
      ParamSpec::integer("max_blobs", kDefaultMaxBlobs, 1, kLargestMaxBlobs,
                         "The most blobs to report. The largest are kept."),
  });
}

}  // namespace

TableSpec blobs_table() {
  constexpr double kTolerancePx = 0.001;
  const auto pixels = [](const char* name) { return ColumnSpec::pixels(name, kTolerancePx); };
  return {.shape = Shape::ellipses,
          .many = true,
          .columns = {ColumnSpec{.name = "id", .type = ColumnType::integer, .role = ColumnRole::id},
                      pixels("x"), pixels("y"),
                      ColumnSpec{.name = "area", .unit = "px^2", .tolerance = {kTolerancePx}},
                      pixels("left"), pixels("top"), pixels("width"), pixels("height"), pixels("a"),
                      pixels("b"), ColumnSpec{.name = "angle_deg", .unit = "deg"}}};
}

}  // namespace blobs

StageType blobs_stage() {
  return {
      .name = "blobs",
      .help =
          "Measures each group of touching pixels that are not 0, as in a mask: its centroid, "
          "area, "
          "box and ellipse, and an id that follows it. It passes its image on.",
      .params = blobs::param_specs(),
      .tables = blobs::declare_table,
      .reads = [](const Params&) { return Reads::gray; },
      .check = blobs::check_areas,
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<blobs::Blobs>(input, params);
      },
      .reference = blobs::blobs_reference,
  };
}

}  // namespace fovea
