// Names on their way into messages, cells and file names; the n-body CSV, regions and calibrations.

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <cmath>

#include "base/name_pattern.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "daemon/formats/messages/json.hpp"
#include "daemon/formats/table/csv_table.hpp"
#include "daemon/sinks/serial/serial_port.hpp"
#include "daemon/sources/nbody/body_csv.hpp"
#include "kernels/core/stage.hpp"
#include "kernels/regions/cells.hpp"
#include "kernels/regions/region_text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fovea::fuzz {
namespace {

v1::Result result_named(std::string_view name) {
  v1::Result result;
  result.set_stream("eye");
  result.set_frame_name(std::string(name));
  return result;
}

bool protobuf_takes(std::string_view name) {
  return v1::Result().ParseFromString(result_named(name).SerializeAsString());
}

void run_utf8(std::string_view input) {
  const std::string valid = valid_utf8(input);
  require(protobuf_takes(valid), "Protobuf takes mended text");
  require((valid == input) == protobuf_takes(input), "only invalid text is changed");
  v1::Result again;
  const std::string line = to_json(result_named(valid));
  require(line.find('\n') == std::string::npos &&
              google::protobuf::util::JsonStringToMessage(line, &again).ok() &&
              again.frame_name() == valid,
          "a name comes through a JSON line unchanged");
}

Inputs name_seeds() {
  return {"a.png", "é€😀\u2028\\\t", "\xed\xa0\x80\xc0\xaf\xf4\x90\x80\x80",
          "=1+1",  " @a",           "'-a\",\"b\r\n;c"};
}

// The cells of one record, by RFC 4180.
std::vector<std::string> cells_of(std::string_view record) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < record.size(); ++at) {
    const char letter = record[at];
    require(is_quoted || (letter != '\n' && letter != '\r'), "a name cannot end its row");
    if (letter == '"' && is_quoted && record.substr(at + 1).starts_with('"')) {
      cells.back() += record[++at];
    } else if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (letter == ',' && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  require(!is_quoted, "every quote is closed");
  return cells;
}

void require_text(std::string_view cell, std::string_view name) {
  const std::size_t first = cell.find_first_not_of(" \t\r\n");
  require(first == cell.npos || cell.find_first_of("=+-@") != first, "a name is no formula");
  require(cell.substr(cell.starts_with('\'') ? 1 : 0) == name, "a cell gives its name back");
}

void run_csv_name(std::string_view input) {
  constexpr std::size_t kNameColumn = 2;
  constexpr std::size_t kColumnsAfterStages = 4;  // The marker, its time, the run and the input.
  const std::string name(input);
  const CsvTable table({{.type = "radial_symmetry", .name = name}}, {});
  const std::vector<std::string> header = cells_of(table.header());
  const std::vector<std::string> row = cells_of(table.rows(result_named(name)));
  require(row.size() == header.size(), "a name is one cell");
  require_text(row.at(kNameColumn), name);
  require_text(header.at(header.size() - kColumnsAfterStages - 1), name + "_maximum_value");
}

void run_name_pattern(std::string_view input) {
  const std::filesystem::path path = input;
  const NamePattern pattern(path);
  if (!pattern.numbered()) return require(pattern.path_for(1) == path, "a plain path is kept");
  require(pattern.path_for(1) != pattern.path_for(UINT64_MAX), "each frame has its own file");
  require(pattern.path_for(1).parent_path() == path.parent_path(), "files stay in their folder");
}

Inputs name_pattern_seeds() { return {"out/%06d.png", "%d/100%%_%d%.tif", "plain%s.jpg"}; }

void run_nbody_csv(std::string_view input) {
  const std::vector<Body> bodies = read_bodies_csv(store(input));
  require(!bodies.empty(), "there is a body");
  for (const Body& body : bodies) {
    require(body.mass >= 0 && body.mass <= kLargestBodyValue, "a mass is within the limits");
    for (const auto& vector : {body.position, body.velocity}) {
      for (const double value : vector) {
        require(std::abs(value) <= kLargestBodyValue, "a coordinate is within the limits");
      }
    }
  }
}

Inputs nbody_csv_seeds() {
  using namespace std::string_literals;
  return {"x,y,z,vx,vy,vz,mass\n1234.5,-2,3,4,5,6e-3,7\n",
          "\ufeffsep=;\r\nName;Pos X (m);y\r\n\"a;\"\"b\"\"\";1.234,5;-2\r\n",
          "# bodies\nx y m\n 1  2\t3\n# end\n", "\xff\xfex\0\t\0y\0\n\0001\0\t\0002\0"s};
}

void run_hex_bytes(std::string_view input) {
  const auto bytes = parse_hex_bytes(input);
  if (!bytes) return;
  std::string digits = lower_case(input);
  std::erase_if(digits, [](char letter) { return trim({&letter, 1}).empty(); });
  std::string again;
  for (const unsigned char byte : *bytes) again += fmt::format("{:02x}", byte);
  require(again == digits, "the bytes are exactly those that were written");
}

Inputs hex_bytes_seeds() { return {"ff 01", " 00Aa\t7f ", "f f", "0x10", "-1"}; }

void run_regions(std::string_view input) {
  constexpr ImageSpec kImage{PixelFormat::gray8, 21, 13};
  std::vector<Region> regions;
  if (refusal_of([&] { regions = parse_regions({{"arm", std::string(input)}}); })) return;
  const std::vector<PlacedRegion> last{{regions.back(), kImage}};
  int pixels = 0;
  for (const CellBatch& batch : list_cells(last, kImage).batches) pixels += batch.pixels;
  for (int y = 0; y < kImage.height; ++y) {
    for (int x = 0; x < kImage.width; ++x) pixels -= last[0].contains({1.0 * x, 1.0 * y}) ? 1 : 0;
  }
  require(pixels == 0, "a region's cells hold the pixels that it contains");
  require(last[0].outline({}).size() >= 3, "a region has an outline");
}

Inputs regions_seeds() {
  return {"rect(1, 2, 30, 4)", "ellipse 9 6 8.5 3 -30", "polygon([0,0], [25,9], [3,20], [9,-4])",
          "circle(2, 2, 1e0) grid(3, 2, 5, 4)", "all"};
}

void run_calibration(std::string_view input) {
  ParamMap params;
  find_stage_type("warp").read_data_file(input, params);
  require(std::get<std::vector<double>>(params.at("camera_matrix")).size() == 9,
          "a camera matrix is 3x3");
}

Inputs calibration_seeds() {
  return {
      R"(%YAML:1.0
---
camera_matrix: !!opencv-matrix
   rows: 3
   dt: d
   data: [ 5.3e+02, 0., 342.,
       0., 535., 235., 0., 0., 1. ]
dist: { data: [ -0.2, 0, 0, 0 ] } # A comment.
)",
      "distortion_model: 'plumb_bob'\nK:\n- [5, 0, 3]\n- [0, 5, 2]\n- - 0\n  - 0\n  - 1\nD: []\n",
      R"(<?xml version="1.0"?>
<opencv_storage>
<!-- A comment. --><time>"Mon &amp; 1"</time>
<K type_id="opencv-matrix"><rows>3</rows>
  <data>5. 0. 3. 0. 5. 2. 0. 0. 1.</data></K>
<D><_>1e-2</_><_>0</_><_>0</_><_>0</_></D>
</opencv_storage>)",
      R"({"mtx": [[5, 0, 3], [0, 5, 2], [0, 0, 1]], // A comment.
"fisheye": true, "dist": {"type_id": "a\"b", "data": [0.1, 0, 0, 0]}})"};
}

}  // namespace

Targets text_targets() {
  return {{"utf8", run_utf8, name_seeds},
          {"csv_name", run_csv_name, name_seeds},
          {"name_pattern", run_name_pattern, name_pattern_seeds},
          {"calibration", run_calibration, calibration_seeds},
          {"hex_bytes", run_hex_bytes, hex_bytes_seeds},
          {"regions", run_regions, regions_seeds},
          {"nbody_csv", run_nbody_csv, nbody_csv_seeds}};
}

}  // namespace fovea::fuzz
