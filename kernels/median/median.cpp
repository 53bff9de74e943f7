#include "kernels/median/median.hpp"

#include "base/error.hpp"

namespace fovea {
namespace {

class MedianOperation final : public Operation {
 public:
  MedianOperation(const ImageSpec& spec, int size)
      : spec_(spec), median_{size, MedianNetworkBuilder::build(size, kMedianTileRows)} {}

  std::optional<ImageSpec> output() const override { return spec_; }
  CpuScratch cpu_scratch() const override { return median_scratch(spec_, median_); }
  void run_cpu(const CpuRun& run) override { median_on_cpu(run, median_); }
  GpuRecipe gpu_recipe(const GpuTarget& target) override { return median_recipe(median_, target); }

 private:
  ImageSpec spec_;
  Median median_;
};

void check_median_size(const Params& params) {
  const std::int64_t size = params.integer("size");
  if (size % 2 != 0) return;
  throw SettingError("size", fmt::format("median: 'size' must be odd, such as {} or {}, not {}",
                                         size - 1, size + 1, size));
}

std::unique_ptr<Operation> make_median(const StageInput& input, const Params& params) {
  return std::make_unique<MedianOperation>(input.spec, static_cast<int>(params.integer("size")));
}

}  // namespace

StageType median_stage() {
  return {
      .name = "median",
      .help =
          "Replaces each sample with the median of the square around it. That removes specks and "
          "hot pixels, and keeps edges sharp.",
      .params = {ParamSpec::integer(
          "size", 3, 1, kMaxMedianSize,
          "The square's side in pixels, which is odd. 1 leaves the image as it is.")},
      .reads = [](const Params&) { return Reads::gray_or_rgb; },
      .check = check_median_size,
      .does_nothing = [](const ImageSpec&,
                         const Params& params) { return params.integer("size") == 1; },
      .make = make_median,
      .reference = median_reference,
  };
}

}  // namespace fovea
