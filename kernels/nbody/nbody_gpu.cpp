#include "kernels/nbody/nbody_gpu.hpp"

#include <algorithm>
#include <string>

namespace fovea {
namespace {

constexpr int kTile = 128;
constexpr int kTargetsPerThread = 4;
constexpr int kTargetsPerGroup = kTile * kTargetsPerThread;
constexpr int kSpotThreads = 16;

// Slicing the sources makes enough groups to fill a large GPU with a few thousand bodies.
constexpr int kMostSlices = 64;
// A short group lets a more urgent stream onto the GPU soon, and a short sum rounds well.
constexpr int kLongestSlice = 1024;
// Bounds the memory for partial sums. Beyond it, a step takes several launches.
constexpr int kMostPartials = 1 << 22;

using Float4 = std::array<float, 4>;
// The square of this distance is infinite.
constexpr Float4 kPaddingBody{1e30F, 0, 0, 0};

// How the pairs are divided. It depends on the count alone, and so does the order of every sum.
struct Division {
  explicit Division(int count)
      : padded_count(round_up(count, kTargetsPerGroup)),
        slice_length(std::min(round_up(divide_up(count, kMostSlices), kTile), kLongestSlice)),
        slices(std::min(divide_up(count, slice_length), kMostPartials / padded_count)) {}

  int padded_count;
  int slice_length;
  int slices;
};

Float4 to_float4(const Vector3& vector, double last) {
  return {static_cast<float>(vector[0]), static_cast<float>(vector[1]),
          static_cast<float>(vector[2]), static_cast<float>(last)};
}

GpuProgram program_for(std::span<const Body> bodies) {
  const bool equal_masses =
      std::ranges::all_of(bodies, [&](const Body& body) { return body.mass == bodies[0].mass; });
  return {{"nbody/nbody.cl"},
          {{"TILE", std::to_string(kTile)},
           {"TARGETS", std::to_string(kTargetsPerThread)},
           {"SPOT_THREADS", std::to_string(kSpotThreads)},
           {"EQUAL_MASSES", equal_masses ? "1" : "0"}}};
}

class RecipeWriter {
 public:
  RecipeWriter(std::span<const Body> bodies, NbodyRecipe& out)
      : count_(static_cast<int>(bodies.size())),
        division_(count_),
        program_(program_for(bodies)),
        out_(out) {
    std::vector<Float4> places(division_.padded_count, kPaddingBody);
    std::vector<Float4> velocities(count_);
    for (int i = 0; i < count_; ++i) {
      places[i] = to_float4(bodies[i].position, bodies[i].mass);
      velocities[i] = to_float4(bodies[i].velocity, 0);
    }
    bodies_ = out.recipe.add_filled(places);
    velocities_ = out.recipe.add_filled(velocities);
    partials_ = out.recipe.add_scratch(sizeof(Float4) * division_.slices * division_.padded_count);
    out.positions = out.recipe.add_mirrored(3 * sizeof(float) * count_);
    out.energies = out.recipe.add_mirrored(sizeof(float) * divide_up(count_, kTile));
  }

  void add_step_pass(const NbodyStep& step, const std::string& forces_entry) {
    const auto [padded_count, slice_length, slices] = division_;
    std::vector<GpuLaunch>& pass = out_.recipe.passes.emplace_back();
    for (int first = 0; first < count_; first += slices * slice_length) {
      const int slices_left = divide_up(count_ - first, slice_length);
      pass.push_back({program_,
                      forces_entry,
                      {padded_count / kTargetsPerGroup, std::min(slices, slices_left), 1},
                      {kTile, 1},
                      {bodies_, partials_, step, first, slice_length}});
    }
    pass.push_back({program_,
                    "advance",
                    {divide_up(count_, kTile), 1, 1},
                    {kTile, 1},
                    {bodies_, velocities_, partials_, out_.positions, out_.energies, step, slices,
                     padded_count}});
  }

  void add_render_pass(const NbodyCamera& camera, const ImageLayout& output) {
    const int stride = round_up(camera.width, kRowAlignmentPixels);
    const BufferId counts = out_.recipe.add_scratch(sizeof(std::int32_t) * stride * camera.height);
    std::vector<GpuLaunch>& pass = out_.recipe.passes.emplace_back();
    pass.push_back({program_,
                    "add_spots",
                    {divide_up(count_, kSpotThreads), 1, 1},
                    {kSpotThreads, kSpotThreads},
                    {out_.positions, counts, camera, count_, stride}});
    pass.push_back(
        {program_,
         "develop",
         {divide_up(camera.width, 4 * kSpotThreads), divide_up(camera.height, kSpotThreads), 1},
         {kSpotThreads, kSpotThreads},
         {counts, kOutputImage, camera, stride, static_cast<int>(output.stride[0])}});
  }

 private:
  int count_;
  Division division_;
  GpuProgram program_;
  NbodyRecipe& out_;
  BufferId bodies_;
  BufferId velocities_;
  BufferId partials_;
};

}  // namespace

NbodyRecipe make_nbody_recipe(std::span<const Body> bodies, const NbodyStep& step,
                              const NbodyCamera& camera, const ImageLayout& output) {
  NbodyRecipe made;
  RecipeWriter writer(bodies, made);
  writer.add_step_pass(step.as_first(), "forces_and_potential");
  writer.add_step_pass(step, "forces");
  writer.add_step_pass(step, "forces_and_potential");
  writer.add_render_pass(camera, output);
  return made;
}

}  // namespace fovea
