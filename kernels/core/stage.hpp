// The description of a kind of stage, and the registry of them all.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "kernels/core/operation.hpp"

namespace fovea {

class Network;

// The formats a stage reads. The planner converts any other with the `gray` or the `rgb` stage.
enum class Reads : std::uint8_t {
  anything,
  gray,         // gray8, gray16, float32
  rgb,          // rgb8, bgr8, rgba8, bgra8. Deeper colour is stretched to rgb8.
  gray_or_rgb,  // Of any depth; YUV and Bayer become rgb8 or rgb16.
};

bool accepts(Reads reads, PixelFormat format);

// The pictures in the files that a stage's parameters name, by parameter.
using StageImages = std::map<std::string, std::shared_ptr<const Image>, std::less<>>;

// An image that a stage reads by name.
struct Operand {
  std::string stage;  // Empty for the stage's own input.
  Reads reads = Reads::anything;

  bool operator==(const Operand&) const = default;
};

struct StageInput {
  ImageSpec spec;
  std::string stage_name;
  Transform to_source;              // From the input's pixels, for results.
  std::vector<ImageSpec> operands;  // One for each of StageType::operands().
  StageImages images;
  std::string space;  // Where `to_source` leads; empty for the source. See StageType::begins_space.
  TableSpecs earlier_tables;               // Those of the stages before it.
  std::shared_ptr<const Network> network;  // From its TextKind::model_file.
};

// What a reference computes: exact values, not rounded but limited to the output type's range.
struct Expected {
  std::array<std::vector<double>, kMaxPlanes> planes;  // Rows without padding.
  std::vector<Table> tables;
};

// An integer sample may differ from the reference by `levels`, or by the whole levels in `relative`
// times white. A float may differ by `relative` times the largest magnitude in the input or the
// expected output. Tables declare their own tolerances.
struct Tolerance {
  double levels = 0;
  double relative = 0;
};

// The units in which later stages' results are also given: those of a plane that a stage's image
// shows.
struct PlaneScale {
  std::string unit;
  double pixel_size = 1;
  Point origin;  // In those units, the centre of the top left pixel.
};

struct StageType {
  std::string name;
  std::string help;
  std::vector<ParamSpec> params;
  Tolerance tolerance;
  // Whether the pixels of its image have no place in its input, as in a spectrum. That image and
  // all that is made from it are then in a coordinate space that bears the stage's name.
  bool begins_space = false;

  // Optional. What it measures, in the order of CpuRun::tables.
  std::vector<TableSpec> (*tables)(const Params&) = nullptr;
  // Instead, for a stage that makes a DerivedOperation. It throws SettingError if the parameters
  // name something that the earlier stages' tables lack.
  std::vector<TableSpec> (*derived_tables)(const Params&, const TableSpecs& earlier) = nullptr;
  Reads (*reads)(const Params&) = nullptr;
  // Optional. Rules that a ParamSpec cannot state; throws SettingError.
  void (*check)(const Params&) = nullptr;
  // Optional. True when the input is already what was asked for, whether or not reads() accepts it.
  bool (*does_nothing)(const ImageSpec& input, const Params&) = nullptr;
  // Throws UsageError when the parameters do not suit this input.
  std::unique_ptr<Operation> (*make)(const StageInput&, const Params&) = nullptr;
  // Slow and obvious. It shares no arithmetic with the CPU and GPU code. A detector, which has no
  // closed form, may have none: it is held to the CPU back end, and its own tests know the truth.
  Expected (*reference)(const ConstImageView& input, const Params&) = nullptr;

  // For a stage whose user names its parameters: those that it has besides `params`. It throws
  // SettingError.
  std::vector<ParamSpec> (*declare)(const ParamMap& given) = nullptr;
  // Only for a stage that runs a user's code: what it reads instead of its input, at most
  // kMaxOperands. `names` are those of the source and the earlier stages; it throws SettingError
  // for any other.
  std::vector<Operand> (*operands)(const ImageSpec& input, const Params&,
                                   const std::vector<std::string>& names) = nullptr;

  // Optional. For a stage that reads earlier tables beside its image: it throws SettingError if the
  // parameters name something that those lack.
  void (*check_earlier_tables)(const Params&, const TableSpecs& earlier) = nullptr;
  // For a stage with a TextKind::data_file: puts what the file says into other parameters, so that
  // a recording needs no file. It throws Error.
  void (*read_data_file)(std::string_view contents, ParamMap& params) = nullptr;
  // For a stage with a TextKind::model_file: checks that the model suits the parameters, and puts
  // its hash and what else it states into others. It throws SettingError.
  void (*read_network)(const Network& network, ParamMap& params) = nullptr;
  // Optional. For a stage whose image shows a plane with units of its own.
  std::optional<PlaneScale> (*plane_scale)(const Params&) = nullptr;
  // Raised when the stage comes to measure in another way, so that older recordings cannot match.
  int method_version = 0;

  bool runs_user_code() const { return operands != nullptr; }
  bool runs_network() const { return read_network != nullptr; }
  bool declares_params() const { return declare != nullptr; }
  bool is_derived() const { return derived_tables != nullptr; }
  // `params`, and then those that are declared. Both throw SettingError.
  std::vector<ParamSpec> params_for(const ParamMap& given) const;
  Params bind(const ParamMap& given) const;
};

std::span<const StageType> stage_types();
// Throws SettingError with the nearest valid name.
const StageType& find_stage_type(std::string_view name);

}  // namespace fovea
