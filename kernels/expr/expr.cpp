// The `expr` stage: a user's formula for each sample.
#include <algorithm>

#include "base/error.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/expr/formula_program.hpp"
#include "kernels/expr/user_output.hpp"

namespace fovea {
namespace {

bool computes_color(const ImageSpec& input, const Params& params) {
  return info(own_output(input, params.text("output")).format).model == ColorModel::rgb;
}

std::vector<Operand> expr_operands(const ImageSpec& input, const Params& params,
                                   const std::vector<std::string>& stages) {
  const FormulaNames names = look_up_names(parse_formula(params.text("code")), params,
                                           computes_color(input, params), &stages);
  std::vector<Operand> operands;
  for (const FormulaImage& image : names.images) {
    if (image.picture.empty()) operands.push_back(image.operand);
  }
  return operands;
}

class Expr final : public Operation {
 public:
  Expr(const StageInput& input, const Params& params)
      : output_(own_output(input.spec, params.text("output"))), operands_(input.operands) {
    const Formula formula = parse_formula(params.text("code"));
    const FormulaNames names =
        look_up_names(formula, params, computes_color(input.spec, params), nullptr);
    std::ranges::copy(names.values, values_.begin());

    std::vector<PixelFormat> formats;
    auto operand = operands_.begin();
    for (const FormulaImage& image : names.images) {
      pictures_.push_back(image.picture.empty() ? nullptr : picture(input, image.picture));
      const ImageSpec& spec = pictures_.back() ? pictures_.back()->spec() : *operand++;
      if (spec.width != output_.width || spec.height != output_.height) {
        throw UsageError("{}: '{}' is {}x{} and x is {}x{}; a formula's images have one size",
                         input.stage_name, image.picture + image.operand.stage, spec.width,
                         spec.height, output_.width, output_.height);
      }
      formats.push_back(spec.format);
    }
    program_ = write_formula_program(formula, names, formats, output_.format);
  }

  std::optional<ImageSpec> output() const override { return output_; }
  std::span<const ImageSpec> operands() const override { return operands_; }
  bool needs_compiler() const override { return true; }
  StateChange state_change() const override {
    return program_.memories > 0 ? StateChange::in_run : StateChange::never;
  }
  void run_cpu(const CpuRun& /*run*/) override { throw Error("a formula runs only on a device"); }

  GpuRecipe gpu_recipe(const GpuTarget& target) override {
    GpuRecipe recipe;
    GpuLaunch launch{program_.program,
                     "formula",
                     {divide_up(output_.width, program_.thread_pixels * kFormulaThreads[0]),
                      divide_up(output_.height, kFormulaThreads[1]), 1},
                     kFormulaThreads,
                     {kOutputImage, static_cast<int>(target.output.stride[0]), output_.width,
                      output_.height, 0, values_}};
    int operand = 0;
    for (const auto& picture : pictures_) {
      const ImageLayout layout = picture ? ImageLayout::padded(picture->spec())
                                         : target.input.padded_alike(operands_[operand]);
      launch.arguments.emplace_back(picture ? add_picture(recipe, *picture, layout)
                                            : operand_image(operand++));
      launch.arguments.emplace_back(static_cast<int>(layout.stride[0]));
    }
    const std::size_t memory_bytes = sizeof(float) * info(output_.format).channels *
                                     round_up(output_.width, kRowAlignmentPixels) * output_.height;
    for (int memory = 0; memory < program_.memories; ++memory) {
      launch.arguments.emplace_back(recipe.add({.bytes = memory_bytes, .shared = true}));
    }
    recipe.passes = {{std::move(launch)}};
    return recipe;
  }

 private:
  static std::shared_ptr<const Image> picture(const StageInput& input, const std::string& name) {
    const auto found = input.images.find(name);
    if (found == input.images.end() || !accepts(Reads::gray_or_rgb, found->second->spec().format)) {
      throw UsageError("{}: '{}' is not a grey or RGB picture", input.stage_name, name);
    }
    return found->second;
  }

  static BufferId add_picture(GpuRecipe& recipe, const Image& picture, const ImageLayout& layout) {
    const std::byte* pixels = picture.view().data[0];
    return recipe.add(
        {.bytes = layout.bytes, .contents = {pixels, pixels + layout.bytes}, .shared = true});
  }

  ImageSpec output_;
  std::vector<ImageSpec> operands_;
  std::vector<std::shared_ptr<const Image>> pictures_;  // By image; null for an operand.
  std::array<float, kMaxFormulaValues> values_{};
  FormulaProgram program_;
};

}  // namespace

StageType expr_stage() {
  return {
      .name = "expr",
      .help = "Computes each sample by your formula. Any other key is a parameter of the formula.",
      .params = {ParamSpec::text("code", "x",
                                 "The formula, over x, previous, col, row, earlier stages and the "
                                 "parameters. Values are unscaled.",
                                 TextKind::code),
                 ParamSpec::choice("output", own_output_choices(),
                                   "The output's format. Colour is read as grey unless this is "
                                   "RGB or input. Integers are rounded and limited.")},
      .tolerance = {.levels = 1, .relative = 1e-5},
      .make = [](const StageInput& input, const Params& params) -> std::unique_ptr<Operation> {
        return std::make_unique<Expr>(input, params);
      },
      .declare = declare_formula_params,
      .operands = expr_operands,
  };
}

}  // namespace fovea
