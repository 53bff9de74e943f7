// The networks on a GPU: their part of a recipe, and then one frame after another.
#pragma once

#include <array>
#include <optional>

#include "kernels/core/gpu_recipe.hpp"
#include "kernels/pupil/networks.hpp"
#include "kernels/pupil/settings.hpp"

namespace fovea::pupil {

// A round trip costs more than the work in it. So each one also refines the crops that are likely
// to be asked for next. A frame that calls none of the interface's functions does not touch the
// device.
class GpuNetworks final : public Networks {
 public:
  explicit GpuNetworks(const Settings& settings) : settings_(settings) {}

  void add_to(GpuRecipe& recipe, const GpuTarget& target);
  void begin_frame(GpuRun& run);

  void expect_search() override;
  Detections detect(bool inverted) override;
  Refinement refine(const Crop& crop) override;

 private:
  // A pass that ends by refining some crops, and then the next crops of each.
  struct Pass {
    int index = 0;
    BufferId refinements;
    BufferId next_refinements;
    BufferId detections;  // Only for a search.
    std::array<Crop, MAX_PROPOSALS> crops{};
    int crop_count = 0;  // Of those that it has refined in this frame.
  };
  void start(const Pass& pass);
  void start_search(const Pass& pass);
  std::optional<Refinement> find_refinement(const Pass& pass, const Crop& crop) const;

  Settings settings_;
  GpuRun* run_ = nullptr;
  Pass search_;
  Pass inverted_search_;
  Pass single_;
  BufferId single_crop_;
  bool has_started_search_ = false;
  bool expects_search_ = false;
  int false_alarms_ = 0;  // Searches in a row that were expected and did not come.
};

}  // namespace fovea::pupil
