#include "kernels/blobs/blobs.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "kernels/blobs/components.hpp"
#include "kernels/blobs/ellipses.hpp"
#include "kernels/core/bounds.hpp"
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

Box map_box(const Transform& transform, const Box& box) {
  const Point low{box.left - 0.5, box.top - 0.5};
  const Bounds mapped = map_bounds(transform, {low, {low.x + box.width, low.y + box.height}});
  return {mapped.low.x + 0.5, mapped.low.y + 0.5, mapped.width(), mapped.height()};
}

// It is exact for an affine map, so that areas stay whole numbers after a crop or a flip.
double area_scale(const Transform& transform, Point place) {
  const Matrix3& m = transform.m;
  if (transform.lens || m[6] != 0 || m[7] != 0) return std::pow(transform.magnification(place), 2);
  return std::abs(m[0] * m[4] - m[1] * m[3]) / (m[8] * m[8]);
}

[[gnu::always_inline]] inline void add_blob(Table& table, const OrientedEllipse& shape, double area,
                                            const Box& box) {
  table.add_row(0, shape.centre.x, shape.centre.y, area, box.left, box.top, box.width, box.height,
                shape.a, shape.b, shape.angle_deg);
  // A long table is bound by the wait for memory.
  const std::span<const double> row = table.row(table.rows() - 1);
  prefetch_ahead(row.data(), row.size_bytes());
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
  void add_rows(std::span<const Moments> batch, Table& table) {
    const bool is_in_source = to_source_.is_identity();
    ellipses_.fit(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const OrientedEllipse shape = ellipses_[i];
      const double area = batch[i].area;
      if (tracks()) detections_.push_back({.shape = shape, .area = area});
      if (is_in_source) {
        add_blob(table, shape, area, box_of(batch[i]));
      } else {
        add_blob(table, to_source_.map_ellipse(shape), area * area_scale(to_source_, shape.centre),
                 map_box(to_source_, box_of(batch[i])));
      }
    }
  }

  void report(const Components& components, Table& table) {
    detections_.clear();
    for (const std::span<const Moments> list : components.lists) {
      for (std::size_t first = 0; first < list.size(); first += EllipseBatch::kSize) {
        add_rows(list.subspan(first, std::min(EllipseBatch::kSize, list.size() - first)), table);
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
  EllipseBatch ellipses_;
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
