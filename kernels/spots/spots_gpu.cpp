#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "kernels/spots/spots.hpp"

namespace fovea::spots {
namespace {

// As in blur.cl. The first and the last thread of a row only supply their neighbours.
constexpr std::array kBlurThreads{32, 4};
constexpr int kTileWidth = (kBlurThreads[0] - 2) * PATCH_COLUMNS;
constexpr int kTileHeight = kBlurThreads[1] * PATCH_ROWS;
// As in the other kernels.
constexpr int kNoiseThreads = 256;
constexpr int kSearchThreads = 128;
constexpr int kChoiceThreads = 256;
constexpr int kPeakThreads = 32;
constexpr int kPeakGroupsPerUnit = 32;
// The first pass fits every spot, and the device shares out many short groups most evenly. The
// others often have nothing to do, which few groups find out soonest.
constexpr int kFirstFitGroupsPerUnit = 48;
constexpr int kLaterFitGroupsPerUnit = 8;
// Each thread takes its own way through the cells, and those of a group wait for one another.
constexpr int kCrowdThreads = 4;
constexpr int kCrowdGroupsPerUnit = 16;

struct SearchGroup {
  int level = 0;
  int level_start = 0;
  int first_patch = 0;
};

// Several programs compile sooner than one, and only the first depends on the format.
GpuProgram blur_program(PixelFormat input) {
  return {{"gpu/border.cl", "separable/samples.cl", "spots/pyramid.cl", "spots/blur.cl"},
          {{"INPUT_BYTES", std::to_string(info(input).sample_bytes)},
           {"THREADS_X", std::to_string(kBlurThreads[0])},
           {"THREADS_Y", std::to_string(kBlurThreads[1])}}};
}

GpuProgram peaks_program() {
  return {{"gpu/border.cl", "spots/pyramid.cl", "spots/peaks.cl"},
          {{"NOISE_THREADS", std::to_string(kNoiseThreads)},
           {"SEARCH_THREADS", std::to_string(kSearchThreads)}}};
}

GpuProgram measure_program() {
  return {{"gpu/border.cl", "spots/pyramid.cl", "spots/candidate.cl", "spots/plateau.cl",
           "spots/raft.cl", "spots/laplacian.cl", "spots/measure.cl"},
          {{"PEAK_THREADS", std::to_string(kPeakThreads)}}};
}

GpuProgram crowd_program() {
  return {{"gpu/border.cl", "spots/pyramid.cl", "spots/candidate.cl", "spots/crowd.cl",
           "spots/site.cl", "spots/crowd_kernels.cl"},
          {{"CROWD_THREADS", std::to_string(kCrowdThreads)}}};
}

GpuProgram fit_program() {
  return {{"gpu/border.cl", "spots/pyramid.cl", "spots/candidate.cl", "spots/crowd.cl",
           "spots/site.cl", "spots/lanes.cl", "spots/window.cl", "spots/fit.cl", "spots/refine.cl"},
          {{"PEAK_THREADS", std::to_string(kPeakThreads)}}};
}

// Where each level's patches start among all, and where the last end.
std::vector<int> patch_starts(const Pyramid& pyramid) {
  std::vector<int> starts{0};
  for (const Level& level : pyramid.levels) {
    const int rows = divide_up(level.sharp.height, PATCH_ROWS);
    starts.push_back(starts.back() + patches_in_row(level.sharp) * rows);
  }
  return starts;
}

// The coarse levels come first: more of their patches are strong, and take long.
std::vector<SearchGroup> search_groups(const Search& search, const std::vector<int>& starts) {
  std::vector<SearchGroup> groups;
  for (int level = search.levels - 2; level >= search.first_level; --level) {
    for (int first = 0; first < starts[level + 1] - starts[level]; first += kSearchThreads) {
      groups.push_back({level, starts[level], first});
    }
  }
  return groups;
}

// The device memory that the passes of both polarities share, and their launches.
class DetectorRecipe {
 public:
  DetectorRecipe(const Pyramid& pyramid, const GpuTarget& target, GpuRecipe& recipe)
      : pyramid_(pyramid),
        target_(target),
        recipe_(recipe),
        starts_(patch_starts(pyramid)),
        groups_(search_groups(pyramid.search, starts_)) {}

  DetectionBuffers add_pass(Polarity polarity) {
    const DetectionBuffers found{recipe_.add_mapped(sizeof(int)),
                                 recipe_.add_mapped(pyramid_.search.capacity * sizeof(Blob))};
    const Search search = pyramid_.search_for(polarity);
    recipe_.passes.emplace_back();
    add_blurs(search);
    add_search(search);
    add_choice(search, found);
    add_fit(search, found);
    return found;
  }

 private:
  template <typename Item>
  BufferId one_per_peak() {
    return recipe_.add_scratch(pyramid_.search.capacity * sizeof(Item));
  }

  void launch(GpuProgram program, const char* entry, int groups, int threads,
              std::vector<GpuArgument> arguments) {
    recipe_.passes.back().push_back(
        {std::move(program), entry, {groups, 1, 1}, {threads, 1}, std::move(arguments)});
  }

  int groups_for(int tasks, int per_unit) const {
    return std::min(tasks, per_unit * target_.compute_units);
  }

  void add_blurs(const Search& search) {
    const auto blur = [&](const char* entry, const Plane& plane,
                          std::vector<GpuArgument> arguments) {
      recipe_.passes.back().push_back(
          {blur_program(target_.input.spec.format),
           entry,
           {divide_up(plane.width, kTileWidth), divide_up(plane.height, kTileHeight), 1},
           kBlurThreads,
           std::move(arguments)});
    };
    blur("blur_frame", pyramid_.frame(),
         {kInputImage, static_cast<int>(target_.input.stride[0]), search.sign, planes_,
          pyramid_.levels[0], strongest_});
    for (int index = 1; index < search.levels; ++index) {
      const Level& level = pyramid_.levels[index];
      blur("blur_level", level.sharp, {planes_, level, strongest_, starts_[index]});
    }
  }

  void add_search(const Search& search) {
    launch(peaks_program(), "measure_noise", search.levels, kNoiseThreads,
           {planes_, levels_, noise_, peak_count_});
    launch(peaks_program(), "find_peaks", static_cast<int>(groups_.size()), kSearchThreads,
           {planes_, levels_, noise_, search, listed_groups_, strongest_, peaks_, peak_count_});
    launch(peaks_program(), "choose_peaks", 1, kChoiceThreads,
           {peaks_, peak_count_, search.capacity, chosen_peaks_, cells_, pyramid_.cell_count()});
    launch(measure_program(), "measure_peaks", groups_for(search.capacity, kPeakGroupsPerUnit),
           kPeakThreads,
           {planes_, levels_, noise_, search, peaks_, chosen_peaks_, peak_count_, cells_,
            candidates_});
  }

  void add_choice(const Search& search, const DetectionBuffers& found) {
    const int groups = groups_for(divide_up(search.capacity, kCrowdThreads), kCrowdGroupsPerUnit);
    const Plane& frame = pyramid_.frame();
    launch(crowd_program(), "mark_singles", groups, kCrowdThreads,
           {peak_count_, search, planes_, levels_, cells_, candidates_, single_});
    launch(crowd_program(), "choose_spots", groups, kCrowdThreads,
           {peak_count_, search, frame, planes_, cells_, candidates_, single_, chosen_});
    launch(crowd_program(), "choose_sites", groups, kCrowdThreads,
           {peak_count_, search, frame, cells_, chosen_, sites_, models_[0], is_pass_needed_,
            found.peak_count, found.blobs});
  }

  void add_fit(const Search& search, const DetectionBuffers& found) {
    for (int pass = 0; pass < FIT_PASSES; ++pass) {
      const int per_unit = pass == 0 ? kFirstFitGroupsPerUnit : kLaterFitGroupsPerUnit;
      launch(fit_program(), "refine_spots", groups_for(search.capacity, per_unit), kPeakThreads,
             {peak_count_, search, pyramid_.frame(), pass, planes_, chosen_, sites_,
              models_.at(pass % 2), models_.at(1 - pass % 2), is_pass_needed_, found.blobs});
    }
  }

  const Pyramid& pyramid_;
  const GpuTarget& target_;
  GpuRecipe& recipe_;
  std::vector<int> starts_;
  std::vector<SearchGroup> groups_;
  BufferId planes_ = recipe_.add_scratch(pyramid_.floats * sizeof(float));
  BufferId strongest_ = recipe_.add_scratch(starts_.back() * sizeof(float));
  BufferId levels_ = recipe_.add_filled(pyramid_.levels);
  BufferId listed_groups_ = recipe_.add_filled(groups_);
  BufferId noise_ = recipe_.add_scratch(pyramid_.levels.size() * sizeof(Noise));
  BufferId peaks_ = recipe_.add_scratch(pyramid_.possible_peaks * sizeof(Peak));
  BufferId peak_count_ = recipe_.add_scratch(sizeof(int));
  BufferId cells_ = recipe_.add_scratch(pyramid_.cell_count() * sizeof(int));
  BufferId is_pass_needed_ = recipe_.add_scratch(FIT_PASSES * sizeof(int));
  BufferId chosen_peaks_ = one_per_peak<Peak>();
  BufferId candidates_ = one_per_peak<Candidate>();
  BufferId single_ = one_per_peak<int>();
  BufferId chosen_ = one_per_peak<Candidate>();
  BufferId sites_ = one_per_peak<Site>();
  std::array<BufferId, 2> models_{one_per_peak<Model>(), one_per_peak<Model>()};
};

}  // namespace

std::vector<DetectionBuffers> add_detector(const Pyramid& pyramid,
                                           std::span<const Polarity> polarities,
                                           const GpuTarget& target, GpuRecipe& recipe) {
  DetectorRecipe detector(pyramid, target, recipe);
  std::vector<DetectionBuffers> buffers;
  for (const Polarity polarity : polarities) buffers.push_back(detector.add_pass(polarity));
  return buffers;
}

Detection downloaded_detection(const GpuRun& run, const DetectionBuffers& buffers) {
  const std::size_t peaks = run.host_copy<int>(buffers.peak_count)[0];
  const std::span<const Blob> blobs = run.host_copy<Blob>(buffers.blobs);
  return {blobs.first(std::min(peaks, blobs.size())), peaks > blobs.size()};
}

}  // namespace fovea::spots
