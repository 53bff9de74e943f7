// What Fovea puts into an MCAP file: its channels, and how frames lie in them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/formats/mcap/writer.hpp"
#include "fovea/v1/image.pb.h"
#include "fovea/v1/recording.pb.h"
#include "pipeline/frame.hpp"

namespace fovea::recording {

// Raise it only for a change that an earlier release would misread. Every earlier one must open.
constexpr std::uint32_t kFormatVersion = 1;
// Raise it when a stage gives other bits on a GPU than it did in the last release.
constexpr std::uint32_t kGpuRoundingVersion = 1;
constexpr std::string_view kMetadataName = "fovea.recording";
// In that metadata. The files of one recording share its value, and their sequence numbers run on.
constexpr const char* kRecordingIdKey = "recording_id";

// In the order in which a frame's messages lie. They share a sequence number, and a number that is
// missing is a lost frame. A Setup with a number of its own is a boundary: the stages did not go
// straight on from the frame before, or the recording begins or ends in a hole.
enum ChannelId : std::uint8_t { kSetupChannel = 1, kFrameChannel, kDigestChannel, kResultChannel };

// `metadata` is added to what every file has.
mcap::Preamble make_preamble(std::string_view stream, mcap::TextMap metadata);

// Overwrites what changes as a stream runs, and sets the versions. With `memories`, it downloads
// the images that stages remember, and returns their size in bytes.
std::size_t fill_setup(v1::Setup& setup, const FrameResult& result, bool memories);
// For one of its stages. See StageType::method_version.
bool has_same_method(const v1::Setup& setup, const std::string& stage_type);
// What the stage is to take on for a replay to begin at this setup; none if it remembers nothing.
std::optional<StageState> state_in(const v1::Setup& setup, const std::string& stage);
void demand_computed_images(const PlanInfo& plan, Demand& demand);
// Needs those images. One that a stage only passes on has no digest.
void fill_digests(v1::Digests& digests, const FrameResult& result);
// Appends the source's image as a serialised Image, with a single copy of its pixels.
void append_frame(std::string& bytes, std::string_view stream, const FrameResult& result);
// What a recorded frame holds. Throws Error unless its data has that size.
ImageSpec spec_of(const v1::Image& frame);

}  // namespace fovea::recording
