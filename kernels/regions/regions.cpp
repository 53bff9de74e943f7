// The `regions` stage: the level, the motion and the number of objects in named parts of the image.
#include "kernels/regions/regions.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "kernels/regions/object_counter.hpp"
#include "kernels/regions/region_text.hpp"

namespace fovea {
namespace {

constexpr int kThreads = 256;
// A GPU divides floats by 2 to this power, so that a batch of the largest does not overflow its
// sum.
constexpr int kFloatHeadroomBits = 13;
// A larger memory does not stay in a GPU's cache. Its batches are then taken forwards and backwards
// in turn, so that a frame begins with those that the last one left there.
constexpr std::size_t kCachedBytes = std::size_t{24} << 20;

std::vector<PlacedRegion> place_regions(const ImageSpec& image, const Params& params) {
  std::vector<PlacedRegion> placed;
  for (const Region& region : parse_regions(params.values())) placed.emplace_back(region, image);
  return placed;
}

// Its coordinates were probably meant for another image. Empty if there is no such region.
std::string note_unseen_regions(const CellList& list, const ImageSpec& image,
                                const Params& params) {
  std::vector<std::string> names;
  for (std::size_t index = 0; const Region& region : parse_regions(params.values())) {
    if (list.batches[list.batch_ends[index++] - 1].pixels == 0) names.push_back(region.name);
  }
  if (names.empty()) return {};
  return fmt::format("has no pixel of its {}x{} input in '{}'{}", image.width, image.height,
                     names[0],
                     names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

double mean(double sum, int count) { return count > 0 ? sum / count : Table::kMissing; }

class Regions final : public Operation {
 public:
  Regions(const StageInput& input, const Params& params)
      : format_(input.spec.format),
        regions_(place_regions(input.spec, params)),
        list_(list_cells(regions_, input.spec)),
        counter_(input, params, regions_),
        notice_(note_unseen_regions(list_, input.spec, params)) {
    for (const PlacedRegion& region : regions_) {
      outlines_.emplace_back(region.outline(input.to_source));
    }
  }

  std::optional<ImageSpec> output() const override { return std::nullopt; }
  StateChange state_change() const override { return StateChange::in_run; }

  CpuScratch cpu_scratch() const override {
    return {.shared_bytes = list_.batches.size() * sizeof(RegionSums<double>),
            .memory_bytes = list_.memory_bytes()};
  }

  void run_cpu(const CpuRun& run) override {
    const std::span sums(run.shared<RegionSums<double>>(), list_.batches.size());
    sum_cells_on_cpu(run, list_, sums);
    add_rows(sums, 1, run.earlier_tables, run.tables);
  }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    const auto add_constant = [&]<typename Item>(const std::vector<Item>& items) {
      const BufferId id = recipe.add_filled(items);
      recipe.buffers.back().shared = true;
      return id;
    };
    const BufferId batches = add_constant(list_.batches);
    const BufferId cells = add_constant(list_.cells);
    const BufferId memory = recipe.add({.bytes = list_.memory_bytes(), .shared = true});
    sums_ = recipe.add_mapped(list_.batches.size() * sizeof(RegionSums<float>));
    const GpuProgram program{{"regions/regions.cl"},
                             {{"SAMPLE_BYTES", std::to_string(info(format_).sample_bytes)},
                              {"THREADS", std::to_string(kThreads)},
                              {"BATCH_CELLS", std::to_string(kBatchCells)},
                              {"HEADROOM_BITS", std::to_string(kFloatHeadroomBits)}}};
    for (const int backwards : {0, 1}) {
      const GpuLaunch launch{program,
                             "sum_cells",
                             {static_cast<int>(list_.batches.size()), 1, 1},
                             {kThreads, 1},
                             {kInputImage, static_cast<int>(target.input.stride[0]), batches, cells,
                              memory, static_cast<int>(list_.stamps_offset()), sums_, backwards}};
      recipe.passes.push_back({launch});
    }
    return recipe;
  }

  void run_gpu(GpuRun& run) override {
    goes_backwards_ = !goes_backwards_ && list_.memory_bytes() > kCachedBytes;
    run.enqueue(goes_backwards_ ? 1 : 0);
    run.download(sums_);
  }

  // The earlier tables are complete by now, so the device need not wait for them.
  void collect_gpu(const GpuRun& run) override {
    if (has_float_samples(format_)) {
      add_rows(run.host_copy<RegionSums<float>>(sums_), 1 << kFloatHeadroomBits,
               run.earlier_tables(), run.tables());
    } else {
      add_rows(run.host_copy<RegionSums<std::int32_t>>(sums_), 1, run.earlier_tables(),
               run.tables());
    }
  }

 private:
  // Doubles hold the sums of integer samples exactly.
  template <typename Sum>
  void add_rows(std::span<RegionSums<Sum>> batches, double scale, std::span<const Table> earlier,
                std::span<Table> tables) {
    const std::span<const int> counts = counter_.count(earlier);
    if (std::exchange(is_first_frame_, false)) tables[0].set_notice(notice_);
    std::size_t batch = 0;
    for (std::size_t region = 0; region < regions_.size(); ++region) {
      RegionSums<double> total;
      bool has_last_frame = true;
      for (; batch < list_.batch_ends[region]; ++batch) {
        const RegionSums<Sum>& sums = batches[batch];
        total.levels += sums.levels;
        total.differences += sums.differences;
        total.level_count += sums.level_count;
        total.difference_count += sums.difference_count;
        has_last_frame &= sums.difference_count != kNoLastFrame;
      }
      outlines_[region].add_row(
          tables[region], mean(scale * total.levels, total.level_count),
          mean(scale * total.differences, has_last_frame ? total.difference_count : 0),
          counts.empty() ? Table::kMissing : counts[region]);
    }
  }

  PixelFormat format_;
  std::vector<PlacedRegion> regions_;
  CellList list_;
  ObjectCounter counter_;
  std::vector<RegionOutline> outlines_;
  std::string notice_;
  bool is_first_frame_ = true;
  bool goes_backwards_ = false;  // No result depends on it.
  BufferId sums_;
};

}  // namespace

StageType regions_stage() {
  return {
      .name = "regions",
      .help =
          "Measures the mean level, the motion and the number of objects in parts of the image. "
          "Any other key is a region's name, and its value is a shape such as "
          "rect(left, top, width, height).",
      .params = {ParamSpec::text(std::string(kObjectsKey), "",
                                 "The earlier stage whose objects are counted, or a table such as "
                                 "pupil.reflections; empty takes the nearest with positions.")},
      .tables = region_tables,
      .reads = [](const Params&) { return Reads::gray; },
      .check = [](const Params& params) { parse_regions(params.values()); },
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<Regions>(input, params);
      },
      .reference = [](const ConstImageView& input,
                      const Params& params) { return regions_reference(input, input, params); },
      .declare = declare_regions,
      .check_earlier_tables = check_objects,
  };
}

}  // namespace fovea
