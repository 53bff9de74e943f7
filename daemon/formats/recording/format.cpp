#include "daemon/formats/recording/format.hpp"

#define XXH_STATIC_LINKING_ONLY  // For a state on the stack.
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/version.hpp"
#include "daemon/formats/messages/catalog.hpp"
#include "daemon/formats/messages/descriptors.hpp"
#include "daemon/formats/messages/image_format.hpp"
#include "daemon/formats/messages/wire_format.hpp"
#include "fovea/v1/result.pb.h"

namespace fovea::recording {
namespace {

namespace pb = google::protobuf;

constexpr std::string_view kProtobuf = "protobuf";

// In as few pieces as the image's padding allows.
template <typename Visit>
void for_each_run(const ConstImageView& image, Visit visit) {
  for (int plane = 0; plane < info(image.spec.format).planes; ++plane) {
    const std::size_t row_bytes = image.spec.row_bytes(plane);
    const int rows = image.spec.rows(plane);
    const int rows_in_run = image.stride[plane] == row_bytes ? rows : 1;
    for (int y = 0; y < rows; y += rows_in_run) {
      visit(std::string_view(image.row<char>(y, plane), row_bytes * rows_in_run));
    }
  }
}

std::uint64_t digest_of(const ConstImageView& image) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for_each_run(image,
               [&](std::string_view run) { XXH3_64bits_update(&state, run.data(), run.size()); });
  return XXH3_64bits_digest(&state);
}

}  // namespace

mcap::Preamble make_preamble(std::string_view stream, mcap::TextMap metadata) {
  metadata["format_version"] = std::to_string(kFormatVersion);
  metadata["stream"] = stream;
  mcap::Preamble preamble{fmt::format("fovea {}", version()),
                          {std::string(kMetadataName), std::move(metadata)}};
  const auto add = [&](ChannelId id, std::string_view topic, const pb::Descriptor& type) {
    preamble.schemas.push_back(
        {id, type.full_name(), std::string(kProtobuf), descriptor_set(type)});
    preamble.channels.push_back(
        {id, id, fmt::format("/{}/{}", stream, topic), std::string(kProtobuf)});
  };
  add(kSetupChannel, "setup", *v1::Setup::descriptor());
  add(kFrameChannel, "frames", *v1::Image::descriptor());
  add(kDigestChannel, "digests", *v1::Digests::descriptor());
  add(kResultChannel, "results", *v1::Result::descriptor());
  return preamble;
}

std::size_t fill_setup(v1::Setup& setup, const FrameResult& result, bool memories) {
  if (!setup.has_declarations() || setup.revision() != result.plan.revision) {
    setup.set_format_version(kFormatVersion);
    setup.set_gpu_rounding_version(kGpuRoundingVersion);
    setup.set_fovea_version(std::string(version()));
    setup.set_revision(result.plan.revision);
    setup.clear_stages();
    setup.clear_method_versions();
    for (const StageSpec& stage : result.plan.stages) {
      *setup.add_stages() = to_message(stage);
      const int method = find_stage_type(stage.type).method_version;
      if (method != 0) (*setup.mutable_method_versions())[stage.type] = method;
    }
    *setup.mutable_declarations() = declarations_of(result.plan);
  }
  setup.set_frame_id(result.frame.id);
  setup.clear_states();
  // The strings of the last setup are large, and are used again.
  pb::Map<std::string, std::string> spare;
  spare.swap(*setup.mutable_memories());
  std::size_t bytes = 0;
  for (const StageState& state : result.states) {
    if (!state.values.empty()) {
      v1::NumberList& list = (*setup.mutable_states())[state.stage];
      list.mutable_values()->Assign(state.values.begin(), state.values.end());
    }
    if (!memories || !state.fetch_memory) continue;
    std::string& memory = spare[state.stage];
    state.fetch_memory(memory);
    bytes += memory.size();
    if (!memory.empty()) (*setup.mutable_memories())[state.stage].swap(memory);
  }
  return bytes;
}

bool has_same_method(const v1::Setup& setup, const std::string& stage_type) {
  const auto recorded = setup.method_versions().find(stage_type);
  return std::cmp_equal(recorded != setup.method_versions().end() ? recorded->second : 0,
                        find_stage_type(stage_type).method_version);
}

std::optional<StageState> state_in(const v1::Setup& setup, const std::string& stage) {
  const auto numbers = setup.states().find(stage);
  const auto memory = setup.memories().find(stage);
  if (numbers == setup.states().end() && memory == setup.memories().end()) return std::nullopt;
  StageState state{stage};
  if (numbers != setup.states().end()) {
    state.values.assign(numbers->second.values().begin(), numbers->second.values().end());
  }
  if (memory != setup.memories().end()) state.memory = memory->second;
  return state;
}

void demand_computed_images(const PlanInfo& plan, Demand& demand) {
  for (std::size_t output = 0; output < plan.outputs.size(); ++output) {
    if (plan.outputs[output].is_computed) demand.images.set(output);
  }
}

void fill_digests(v1::Digests& digests, const FrameResult& result) {
  digests.set_frame_id(result.frame.id);
  digests.clear_images();
  for (std::size_t output = 1; output < result.plan.outputs.size(); ++output) {
    if (!result.plan.outputs[output].is_computed) continue;
    v1::Digest& digest = *digests.add_images();
    digest.set_stage(result.plan.outputs[output].name);
    digest.set_xxh3(digest_of(result.images[output]));
  }
}

void append_frame(std::string& bytes, std::string_view stream, const FrameResult& result) {
  const ConstImageView& image = result.images[0];
  const ImageSpec& spec = image.spec;
  v1::Image header;
  header.mutable_stream()->assign(stream);
  header.mutable_stage()->assign(kSourceName);
  header.set_frame_id(result.frame.id);
  header.set_capture_time_ns(result.frame.capture_time_ns);
  header.set_revision(result.plan.revision);
  header.set_format(to_message(spec.format));
  header.set_width(spec.width);
  header.set_height(spec.height);
  for (int plane = 0; plane < info(spec.format).planes; ++plane) {
    header.add_strides(spec.row_bytes(plane));
  }
  header.set_matrix(to_message(spec.matrix));
  header.set_range(to_message(spec.range));
  if (has_float_samples(spec.format)) header.set_display_max(spec.float_white);
  header.AppendToString(&bytes);

  bytes += field_start(v1::Image::kDataFieldNumber, spec.packed_bytes());
  for_each_run(image, [&](std::string_view run) { bytes += run; });
}

ImageSpec spec_of(const v1::Image& frame) {
  ImageSpec spec{from_message(frame.format()), static_cast<int>(frame.width()),
                 static_cast<int>(frame.height()), from_message(frame.matrix()),
                 from_message(frame.range())};
  check_size(spec);
  const auto white = static_cast<float>(frame.display_max());
  if (has_float_samples(spec.format) && std::isnormal(white)) spec.float_white = white;
  if (frame.encoding() != v1::ENCODING_RAW || frame.data().size() != spec.packed_bytes()) {
    throw Error("{} takes {} raw bytes, and it has {}", to_string(spec), spec.packed_bytes(),
                frame.data().size());
  }
  return spec;
}

}  // namespace fovea::recording
