#include "pipeline/graph.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/overlay/stretch.hpp"
#include "pipeline/fusing.hpp"
#include "pipeline/plane_columns.hpp"

namespace fovea {
namespace {

// What a step has of its stage. A conversion has none of it.
struct StageParts {
  std::vector<int> operands;
  StageImages images;
  std::string space;
  TableSpecs tables;
  std::shared_ptr<const Network> network;
};

void append(Graph& graph, GraphStep step, const TableSpecs& tables) {
  step.first_table = graph.tables.size();
  step.table_count = tables.size();
  graph.tables.insert(graph.tables.end(), tables.begin(), tables.end());
  graph.steps.push_back(std::move(step));
}

// Returns the image that the step makes, or kNoImage if it only has tables.
int add_step(Graph& graph, const std::string& name, const StageType& type, const Params& params,
             int input, const StageParts& parts = {}) {
  const auto& [operands, images, space, tables, network] = parts;
  for (const GraphStep& step : graph.steps) {
    const bool same_work = step.input == input && step.key.type == type.name &&
                           step.key.params == params.values() && step.operands == operands &&
                           step.key.images == images && step.key.network == network;
    const bool image_is_all = step.table_count == 0 && !step.operation->reads_tables();
    if (same_work && image_is_all) return step.output;
  }

  const GraphImage read = graph.images[input];
  std::vector<ImageSpec> specs;
  specs.reserve(operands.size());
  for (const int operand : operands) specs.push_back(graph.images[operand].spec);
  GraphStep step{
      .key = StepKey{name, type.name, params.values(), read, specs, images, space, network},
      .operation = type.make(
          {read.spec, name, read.to_source, specs, images, space, graph.tables, network}, params),
      .input = input,
      .operands = operands};
  step.derived = dynamic_cast<DerivedOperation*>(step.operation.get());
  if (const auto made = step.operation->output()) {
    try {
      check_size(*made);
    } catch (const Error& error) {
      throw UsageError("{}: {}", name, error.what());
    }
    step.output = static_cast<int>(graph.images.size());
    graph.images.push_back({*made, read.to_source * step.operation->transform()});
  }
  append(graph, std::move(step), tables);
  return graph.steps.back().output;
}

int readable_image(Graph& graph, Reads reads, int image) {
  if (accepts(reads, graph.images[image].spec.format)) return image;
  const bool stretches = reads == Reads::rgb && is_deep_color(graph.images[image].spec.format);
  if (stretches) image = readable_image(graph, Reads::gray_or_rgb, image);
  const StageType& conversion =
      stretches ? stretch_conversion() : find_stage_type(reads == Reads::gray ? "gray" : "rgb");
  const Params defaults(conversion.name, conversion.params, {});
  return add_step(graph, fmt::format("({} of {})", conversion.name, image), conversion, defaults,
                  image);
}

int image_named(const Graph& graph, const std::string& name) {
  const auto named = std::ranges::find(graph.outputs, name, &OutputInfo::name);
  return graph.output_images[named - graph.outputs.begin()];
}

std::vector<int> add_operands(Graph& graph, const StageType& type, const Params& params,
                              int input) {
  if (type.operands == nullptr) return {};
  std::vector<std::string> names;
  names.reserve(graph.outputs.size());
  for (const OutputInfo& output : graph.outputs) names.push_back(output.name);
  std::vector<int> images;
  for (const Operand& operand : type.operands(graph.images[input].spec, params, names)) {
    const int image = operand.stage.empty() ? input : image_named(graph, operand.stage);
    images.push_back(readable_image(graph, operand.reads, image));
  }
  return images;
}

int add_stage(Graph& graph, const StageSpec& stage, StageParts parts) {
  const int input = image_named(graph, stage.input);
  const StageType& type = find_stage_type(stage.type);
  const Params params = type.bind(stage.params);
  if (type.does_nothing != nullptr && type.does_nothing(graph.images[input].spec, params)) {
    return input;
  }
  if (type.is_derived()) {
    // As the reader of a computed image, it would keep a fusion from skipping that image.
    add_step(graph, stage.name, type, params, kSourceImage, parts);
    return input;
  }
  const Reads reads = type.reads != nullptr ? type.reads(params) : Reads::anything;
  parts.operands = add_operands(graph, type, params, input);
  const int made =
      add_step(graph, stage.name, type, params, readable_image(graph, reads, input), parts);
  return made == kNoImage ? input : made;
}

void add_output(Graph& graph, std::string_view name, int image, std::string space = {}) {
  const bool is_new = image != kSourceImage && std::ranges::count(graph.output_images, image) == 0;
  const bool has_marks = std::ranges::any_of(graph.steps, [&](const GraphStep& step) {
    return step.output == image && step.operation->reads_tables();
  });
  graph.outputs.push_back({std::string(name), graph.images[image].spec,
                           graph.images[image].to_source, is_new, std::move(space), has_marks});
  graph.output_images.push_back(image);
}

void attach_plane(Graph& graph, const std::string& stage, const Plane& plane) {
  const Transform& to_source = graph.images[image_named(graph, plane.stage)].to_source;
  for (GraphStep& step : graph.steps) {
    if (step.key.name == stage) step.plane_to_source = to_source * plane.to_pixels();
  }
}

}  // namespace

Graph build_graph(const ImageSpec& source, const std::vector<StageSpec>& stages,
                  const std::shared_ptr<Operation>& generator) {
  check_size(source);
  Graph graph;
  graph.images.push_back({source, {}});
  if (generator) {
    append(graph, {{std::string(kSourceName)}, generator, kNoImage, kSourceImage},
           declare_source_tables(generator->source_tables()));
  }
  add_output(graph, kSourceName, kSourceImage);
  const TableSpecs tables = declare_tables(stages);
  for (const StageSpec& stage : stages) {
    StageParts parts{
        .images = stage.images, .space = space_of(stages, stage.input), .network = stage.network};
    std::ranges::copy_if(tables, std::back_inserter(parts.tables),
                         [&](const auto& table) { return table->stage == stage.name; });
    add_output(graph, stage.name, add_stage(graph, stage, std::move(parts)),
               space_of(stages, stage.name));
    if (const auto plane = plane_of(stages, stage.input)) attach_plane(graph, stage.name, *plane);
    if (graph.steps.size() > kMaxSteps) {
      throw UsageError("{}: with their conversions, the stages make more than {} steps; use fewer",
                       stage.name, kMaxSteps);
    }
  }
  add_fused_steps(graph);
  return graph;
}

}  // namespace fovea
