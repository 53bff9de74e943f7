// Configs, stage specs, and the JSON that stands for a stream's table.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "base/url.hpp"
#include "base/utf8.hpp"
#include "daemon/config/config.hpp"
#include "daemon/config/config_text.hpp"
#include "daemon/config/json_node.hpp"
#include "daemon/config/listen_address.hpp"
#include "daemon/config/stage_list.hpp"
#include "daemon/config/stream_table.hpp"
#include "daemon/config/stream_text.hpp"
#include "pipeline/graph.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fovea::fuzz {
namespace {

// Checking a table looks at the paths that it names.
bool is_confined(const TomlNode& node) {
  return (node.text() == nullptr || stays_inside(*node.text())) &&
         std::ranges::all_of(node.children, is_confined);
}

void require_runnable(const StreamSettings& stream) {
  require(is_valid_name(stream.name), "an accepted stream has a valid name");
  require(!refusal_of([&] { check_source(stream.source); }), "an accepted source is valid");
  require(!refusal_of([&] { resolve_stages(stream.stages); }), "accepted stages are valid");
}

std::string as_windows_saves_it(std::string_view text) {
  std::string saved = "\ufeff";
  for (const char letter : text) saved.append(letter == '\n' ? "\r" : "").push_back(letter);
  return saved;
}

void run_config(std::string_view input) {
  if (!is_confined(parse_config_text(input))) return;
  const auto parse = [](std::string_view text) {
    return parse_config(text, scratch_folder() / "fovea.toml", {}).streams;
  };
  const std::vector<StreamSettings> streams = parse(input);
  std::ranges::for_each(streams, require_runnable);

  const bool is_plain = input.find('\r') == input.npos && input.find('\0') == input.npos &&
                        valid_utf8(input) == input && !input.starts_with("\ufeff");
  if (!is_plain) return;
  std::vector<StreamSettings> again;
  require(!refusal_of([&] { again = parse(as_windows_saves_it(input)); }) && again == streams,
          "a byte-order mark and Windows line ends change nothing");
}

Inputs config_seeds() {
  using namespace std::string_literals;
  return {R"([server]
listen = "[::1]:8750"
allowed_origins = ["http://lab.example:8443"]
max_clients = 9
[devices]
memory_fraction = 0.5
[api]
read_paths = ["clips"]
addresses = ["rtsp://camera.example:554"]
)",
          R"([streams.eye] # café
source = "synthetic:eye?width=64"
fps = 30
backend = "opencl:1"
priority = "high"
stages = [{ type = "gaussian", sigma = 1.5 }, "sobel:input=source"]
record = { path = "kept", rotate_mib = 1, budget_mib = 4, start = true }
)",
          R"([streams.b]
source = 'push:'
record = "b.mcap"
[[streams.b.stages]]
type = "separable"
row = [1, 2.0, 1]
)",
          "\xff\xfe[\0a\0p\0i\0]\0\r\0\n\0"s};
}

// What the viewer offers to copy into a config.
void run_stream_text(std::string_view input) {
  if (!is_confined(parse_config_text(input))) return;
  const auto parse = [](std::string_view text) {
    return parse_config(text, scratch_folder() / "fovea.toml", {}).streams;
  };
  for (const StreamSettings& stream : parse(input)) {
    const std::string text = to_toml(stream, {});
    if (!stream.problem.empty() || text.find("is left out here") != std::string::npos) continue;
    std::vector<StreamSettings> again;
    require(!refusal_of([&] { again = parse(text); }) && again.size() == 1 &&
                to_toml(again[0], {}) == text && again[0].source.uri == stream.source.uri &&
                again[0].sinks == stream.sinks && again[0].stages.size() == stream.stages.size(),
            "a stream that is written out reads back the same");
  }
}

Inputs stream_text_seeds() {
  Inputs seeds = config_seeds();
  seeds.emplace_back(R"([streams.a-1]
source = "synthetic:spots"
queue_frames = 3
stages = ["spots:name=b", { type = "calc", v = "b.count\t* 1e-3", gain = 2.0 }]
sinks = [{ type = "table", path = 'a "{stream}".csv' }]
)");
  return seeds;
}

void run_json_table(std::string_view input) {
  TomlNode table = parse_json_table(input);
  require(std::ranges::is_sorted(table.children, {}, &TomlNode::key), "keys are in order");
  if (!is_confined(table)) return;
  table.key = "main";
  Problems problems([](int /*line*/) { return "body"; });
  const StreamSettings stream = read_stream(table, {.source = {.base_dir = scratch_folder()}},
                                            files_below(scratch_folder()), problems);
  problems.throw_if_any();
  require_runnable(stream);
}

Inputs json_table_seeds() {
  return {R"({"source": "synthetic:spots", "fps": 1e2, "always": true, "record": null})",
          R"({"source": "push:", "record": {"path": "caf\u00e9", "pre_roll_s": 0.5},
              "stages": ["gray", {"type": "radial_symmetry", "radii": [4, 8]}]})"};
}

std::string spec_of(const StageSpec& stage) {
  std::string spec = fmt::format("{}:name={},input={}", stage.type, stage.name, stage.input);
  for (const auto& [key, value] : stage.params)
    spec += fmt::format(",{}={}", key, to_string(value));
  return spec;
}

void run_stage_spec(std::string_view input) {
  // Those two would open the files that they name.
  if (input.find("expr") != input.npos || input.find("kernel") != input.npos) return;
  const std::vector<StageSpec> stages = parse_stage_flags({std::string(input)});
  std::vector<StageSpec> again;
  require(
      !refusal_of([&] { again = parse_stage_flags({spec_of(stages.at(0))}); }) && again == stages,
      "a stage that is written out in full reads back the same");
}

Inputs stage_spec_seeds() {
  return {"sobel", "gaussian: sigma=.5, name='a-1', input=source",
          R"(separable:row=[1,2,1],column=[-1e-3, 0, 0x1],border="zero")",
          "pupil:radius_min=10,radius_max=40,track=false", "yuv420:layout=nv12"};
}

Graph graph_of_code(const std::string& type, std::string_view code) {
  StageSpec stage{type, {{"code", std::string(code)}}};
  if (type == "expr") stage.params["gain"] = 2.0;
  return build_graph({PixelFormat::rgb8, 8, 8}, resolve_stages({{"sobel"}, stage}));
}

void run_formula(std::string_view input) {
  const Graph graph = graph_of_code("expr", input);
  const ImageLayout layout = ImageLayout::padded(graph.images.back().spec);
  const std::string program = graph.steps.back()
                                  .operation->gpu_recipe({layout, layout})
                                  .passes.at(0)
                                  .at(0)
                                  .program.own_text;
  require(program.find("gain") == std::string::npos && program.find("sobel") == std::string::npos,
          "no name of the user's reaches the compiler");
}

Inputs formula_seeds() {
  return {"255 - x", "d = x - previous; abs(d) > gain ? source.r[1, -col] : sobel ** .5e1",
          "clamp(running_mean(x, 0.1) % 3, !row, width)"};
}

void run_table_formula(std::string_view input) {
  const StageSpec calc{"calc", {{"v", std::string(input)}, {"gain", 2.0}}};
  const Graph graph = build_graph({PixelFormat::gray8, 64, 64},
                                  resolve_stages({{"pupil", {}, "left-1"}, {"spots"}, calc}));
  std::vector<Table> tables = make_tables(graph.tables);
  for (std::int64_t frame = 0; frame < 3; ++frame) {
    for (Table& table : tables) table.clear();
    if (frame > 0) tables.front().add_row(frame, 2, 3);
    graph.steps.back().derived->derive(std::span(tables).first(tables.size() - 1), {frame},
                                       std::span(tables).last(1));
    require(!std::isinf(tables.back().row(0).back()), "a value is finite or missing");
  }
}

Inputs table_formula_seeds() {
  return {"d = left-1.x - left-1.reflections[1].x; missing(d) ? gain / dt_s : smooth(d, 5)",
          "rate(left-1.a) + mean(spots.x) * spots.count", "last_valid(previous(spots[0].id)) % 0"};
}

void run_kernel_declarations(std::string_view input) {
  const Graph graph = graph_of_code("kernel", input);
  const ImageLayout layout = ImageLayout::padded(graph.images.back().spec);
  const auto [x, y] =
      graph.steps.back().operation->gpu_recipe({layout, layout}).passes.at(0).at(0).threads;
  require(x >= 1 && y >= 1 && x * y <= 256, "an accepted kernel's groups can be launched");
}

Inputs kernel_declaration_seeds() {
  return {R"(READS(color) WRITES(rgb8) // KERNEL(
PARAM_FLOAT(a, 0.5f, -1, 1e3, "say \"a\"") /* PARAM_INT( */ PARAM_INT(b, 1, 0, 2, "")
PARAM_FLAG(c, true, "c") KERNEL(32, 8) void process(FRAME_ARGUMENTS) {})"};
}

void run_listen_address(std::string_view input) {
  ServerSettings first;
  set_listen_address(first, input);
  ServerSettings again;
  const std::string full = Url{.host = first.host, .port = first.port}.host_and_port();
  require(!refusal_of([&] { set_listen_address(again, full); }) && again.host == first.host &&
              again.port == first.port,
          "an address reads back the same");
}

Inputs listen_address_seeds() { return {"127.0.0.1:8750", "[::1]:0", "localhost:65535"}; }

}  // namespace

Targets config_targets() {
  return {{"config", run_config, config_seeds},
          {"stream_text", run_stream_text, stream_text_seeds},
          {"json_table", run_json_table, json_table_seeds},
          {"stage_spec", run_stage_spec, stage_spec_seeds},
          {"formula", run_formula, formula_seeds},
          {"table_formula", run_table_formula, table_formula_seeds},
          {"kernel_declarations", run_kernel_declarations, kernel_declaration_seeds},
          {"listen_address", run_listen_address, listen_address_seeds}};
}

}  // namespace fovea::fuzz
