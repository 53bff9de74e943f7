// The `background` stage: a model of the empty scene, and a mask of what differs from it.
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "kernels/background/background_cpu.hpp"
#include "kernels/core/stage.hpp"

namespace fovea {
namespace {

using background::Chores, background::Settings;

constexpr int kStateVersion = 1;
constexpr double kMaxResets = 1e15;
// Labels spread for this many frames before the outlines are measured.
constexpr int kOutlinePeriod = 8;
// A float's white, and the largest magnitude, as levels.
constexpr int kFloatWhite = 1 << 18;
constexpr int kFloatHighest = 1 << 28;
constexpr int kDimSample = 80;
constexpr int kDimShareOfFloatWhite = 256;
constexpr int kFinishThreads = 128;

enum Pass : std::uint8_t { kMaskPass, kOutlinePass, kResetPass };

Settings settings_for(const ImageSpec& input, const Params& params) {
  const bool is_float = has_float_samples(input.format);
  const auto ratio = [&](const char* name) {
    return static_cast<int>(std::lround(params.number(name) * RATIO_ONE));
  };
  const auto frames = static_cast<unsigned>(params.integer("frames"));
  return {
      .width = input.width,
      .height = input.height,
      .columns = divide_up(input.width, CELL_SIDE),
      .rows = divide_up(input.height, CELL_SIDE),
      .sample_bytes = info(input.format).sample_bytes,
      .float_scale = kFloatWhite / input.white(),
      .lowest = is_float ? -kFloatHighest : 0,
      .highest = is_float ? kFloatHighest : static_cast<int>(input.white()) << LEVEL_FRACTION_BITS,
      .dim_level =
          is_float ? kFloatWhite / kDimShareOfFloatWhite : kDimSample << LEVEL_FRACTION_BITS,
      .sigmas = ratio("threshold"),
      .contrast = ratio("min_contrast"),
      .rate_shift = static_cast<int>(std::bit_width(frames)) - 1,
      .frozen = params.flag("freeze") ? 1 : 0,
      .cleanup = params.choice<int>("cleanup")};
}

class Background final : public Operation {
 public:
  Background(const ImageSpec& input, const Params& params)
      : settings_(settings_for(input, params)), resets_(params.integer("reset")) {}

  std::optional<ImageSpec> output() const override {
    return ImageSpec{PixelFormat::gray8, settings_.width, settings_.height};
  }

  StateChange state_change() const override { return StateChange::in_run; }

  void save_state(std::vector<double>& state) const override {
    state.insert(state.end(), {kStateVersion, static_cast<double>(state_->phase),
                               static_cast<double>(state_->resets)});
  }

  void load_state(StateReader state) override {
    state.take<int>(kStateVersion, kStateVersion);
    state_->phase = state.take<int>(0, kOutlinePeriod - 1);
    state_->resets = state.take<std::int64_t>(0, kMaxResets);
  }

  void inherit(const Operation& older) override {
    state_ = static_cast<const Background&>(older).state_;
  }

  CpuScratch cpu_scratch() const override {
    const auto total = [](const auto& sizes) { return std::reduce(sizes.begin(), sizes.end()); };
    return {.shared_bytes = total(scratch_bytes(settings_)),
            .memory_bytes = total(model_bytes(settings_))};
  }

  void run_cpu(const CpuRun& run) override { run_on_cpu(run, settings_, next_frame()); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override;

  void run_gpu(GpuRun& run) override {
    const Chores chores = next_frame();
    if (chores.resets) run.enqueue(kResetPass);
    run.enqueue(kMaskPass);
    if (chores.measures_outlines) run.enqueue(kOutlinePass);
  }

 private:
  struct State {
    int phase = 0;
    std::int64_t resets = 0;  // The parameter's value in the last frame.
  };

  // A count that falls, as when a client leaves the parameter out, asks for nothing.
  Chores next_frame() {
    const bool resets = std::exchange(state_->resets, resets_) < resets_;
    state_->phase = ((resets ? 0 : state_->phase) + 1) % kOutlinePeriod;
    return {.resets = resets, .measures_outlines = state_->phase == 0 && settings_.frozen == 0};
  }

  Settings settings_;
  std::int64_t resets_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

GpuRecipe Background::gpu_recipe(const GpuTarget& target) {
  Settings settings = settings_;
  settings.in_stride = static_cast<int>(target.input.stride[0]);
  settings.out_stride = static_cast<int>(target.output.stride[0]);
  GpuRecipe recipe;
  for (const std::size_t bytes : model_bytes(settings))
    recipe.add({.bytes = bytes, .shared = true});
  for (const std::size_t bytes : scratch_bytes(settings)) recipe.add_scratch(bytes);
  const auto [scene, cells, outlines, held, levels, survey, cells_before, patches, outliers] =
      std::array<BufferId, 9>{{{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}}};

  const GpuProgram program{{"background/model.cl", "background/probes.cl", "background/cells.cl",
                            "background/outline.cl", "background/cleanup.cl", "background/pairs.cl",
                            "background/compare.cl", "background/finish.cl"},
                           {{"SAMPLE_BYTES", std::to_string(settings.sample_bytes)}}};
  const auto launch = [&](const char* entry, int groups, int threads,
                          std::vector<GpuArgument> arguments) {
    return GpuLaunch{program, entry, {groups, 1, 1}, {threads, 1}, std::move(arguments)};
  };
  const int cell_count = settings.columns * settings.rows;
  const int patch_count = cell_count * CELL_PATCHES;
  const int finish_groups =
      1 + divide_up(cell_count, kFinishThreads) + divide_up(patch_count, kFinishThreads);
  recipe.passes.resize(3);
  recipe.passes[kMaskPass] = {launch("compare_with_model", divide_up(patch_count, PROBES), PROBES,
                                     {kInputImage, scene, cells, outlines, held, levels, survey,
                                      cells_before, patches, outliers, settings}),
                              launch("finish_frame", finish_groups, kFinishThreads,
                                     {kOutputImage, scene, cells, outlines, held, survey,
                                      cells_before, patches, outliers, settings})};
  recipe.passes[kOutlinePass] = {
      launch("measure_outlines", divide_up(cell_count * CELL_SIDE, kFinishThreads), kFinishThreads,
             {kInputImage, scene, cells, outlines, held, levels, settings})};
  recipe.passes[kResetPass] = {launch("forget_scene", 1, 1, {scene})};
  return recipe;
}

ParamSpec reset_param() {
  ParamSpec spec = ParamSpec::integer(
      "reset", 0, 0, kMaxResets, "Set it to true to learn the scene again from the next frame.");
  spec.is_action = true;
  return spec;
}

}  // namespace

StageType background_stage() {
  return {
      .name = "background",
      .help = "Learns the empty scene, and gives a mask of what differs from it.",
      .params =
          {
              ParamSpec::number(
                  "threshold", 3, 0, 100,
                  "Foreground differs by this many standard deviations of the noise."),
              ParamSpec::number("min_contrast", 0.08, 0, 1,
                                "Foreground also differs by this share of the background's level."),
              ParamSpec::integer("frames", 64, 2, MAX_AGE,
                                 "How many frames a pixel takes to learn a change, rounded down "
                                 "to a power of two. Foreground is not learnt."),
              ParamSpec::choice("cleanup", {"open", "majority", "none"},
                                "Removes speckle with a 3x3 majority and a 3x3 opening, or with "
                                "the majority alone, which keeps smaller objects."),
              ParamSpec::flag("freeze", false, "Keeps the model as it is."),
              reset_param(),
          },
      .reads = [](const Params&) { return Reads::gray; },
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<Background>(input.spec, params);
      },
  };
}

}  // namespace fovea
