#include "daemon/formats/recording/recording_reader.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "daemon/formats/messages/result.hpp"
#include "daemon/formats/recording/format.hpp"

namespace fovea::recording {
namespace {

// With this many damaged parts and no frame, the file is given up.
constexpr std::size_t kMaxEarlyDamage = 1000;
// About thirty years. It keeps sums of times from overflowing.
constexpr std::int64_t kLongestNs = std::int64_t{1} << 60;

class LaterFormat : public Error {
 public:
  using Error::Error;
};

void parse(google::protobuf::Message& message, std::string_view data) {
  // Protobuf would log what the error below says.
  const google::protobuf::LogSilencer silence;
  if (!message.ParseFromArray(data.data(), static_cast<int>(data.size()))) {
    throw Error("it is not a valid {}", message.GetTypeName());
  }
}

// Fovea's channels of one stream share all but the last part of their topics.
std::string_view stream_part(std::string_view topic) { return topic.substr(0, topic.rfind('/')); }

}  // namespace

FrameInfo RecordedFrame::info() const {
  FrameInfo info{.id = result.frame_id(),
                 .run_id = result.run_id(),
                 .name = result.frame_name(),
                 .capture_time_ns = result.capture_time_ns(),
                 .media_time_ns = result.media_time_ns(),
                 .playing_time_ns = time_ns};
  for (const v1::Marker& marker : result.markers()) {
    info.markers.push_back({marker.text(), marker.time_ns()});
  }
  if (result.has_camera_time_ns()) {
    info.camera = CameraStamp{result.camera_time_ns(), result.camera_frame_id()};
  }
  // Only the frames of a simulation are played again, so its bodies are left out.
  if (!result.has_bodies()) info.tables = read_tables(result, source_tables_of(result));
  return info;
}

RecordingReader::RecordingReader(const std::filesystem::path& path, std::string topic)
    : session_(find_session(path, topic)), topic_(std::move(topic)) {
  const std::string asked = topic_;
  for (bool at_end = false; !holds_first_frame_ && !at_end;) {
    try {
      holds_first_frame_ = advance();
      at_end = true;
    } catch (const mcap::Damage& damage) {
      early_damage_.emplace_back(damage.what());
      at_end = early_damage_.size() >= kMaxEarlyDamage;
    }
  }
  if (holds_first_frame_) {
    has_frames_ = frame_.spec.has_value();
    const auto is_another = [&](const auto& entry) {
      return kind_of(entry.second) == Kind::foxglove && entry.second.channel.topic != topic_;
    };
    if (asked.empty() && std::ranges::any_of(file_->topics(), is_another)) {
      spdlog::warn("'{}': reading '{}'; 'topic' chooses among {}", path.string(), topic_,
                   list_topics());
    }
    return;
  }
  if (!markers_.empty()) return;
  if (!early_damage_.empty()) throw Error("no frame could be read: {}", early_damage_.front());
  throw Error(
      "'{}' holds no frames{}{}. Fovea reads its own recordings, {} or {} in Protobuf, "
      "and {} or {} in CDR. "
      "Its topics: {}",
      path.string(), asked.empty() ? "" : fmt::format(" under the topic '{}'", asked),
      file_->is_cut_off() ? " up to where it is cut off" : "", kRawImageSchema,
      kCompressedImageSchema, kRosImageSchema, kRosCompressedImageSchema, list_topics());
}

std::string RecordingReader::list_topics() const {
  constexpr std::size_t kMaxListed = 20;
  std::vector<std::string> names;
  for (const auto& [id, topic] : file_->topics()) {
    if (names.size() == kMaxListed) break;
    names.push_back(fmt::format("{} ({} in {})", topic.channel.topic, topic.schema_name,
                                topic.channel.encoding));
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

std::optional<std::uint64_t> RecordingReader::frame_count() const {
  if (session_.frames > 0) return session_.frames;
  return session_.files.size() == 1 ? frames_in_file() : std::nullopt;
}

std::optional<std::uint64_t> RecordingReader::frames_in_file() const {
  for (const auto& [id, topic] : file_->topics()) {
    const Kind kind = kind_of(topic);
    if ((kind == Kind::foxglove && topic.channel.topic == topic_) ||
        (kind == Kind::result && stream_part(topic.channel.topic) == stream_part(topic_))) {
      return topic.messages;
    }
  }
  return std::nullopt;
}

std::optional<double> RecordingReader::frames_per_second() const {
  constexpr double kFastest = 1e6;
  double rate = setup_ ? setup_->frames_per_second() : 0;
  if (const auto count = frames_in_file(); rate == 0 && count > 1 && file_->duration_ns() > 0) {
    rate = static_cast<double>(count.value_or(1) - 1) * 1e9 /
           static_cast<double>(file_->duration_ns());
  }
  return rate > 0 && rate <= kFastest ? std::optional(rate) : std::nullopt;
}

RecordingReader::Kind RecordingReader::kind_of(const mcap::Topic& topic) {
  const std::string& schema = topic.schema_name;
  if (is_image_channel(schema, topic.channel.encoding)) return Kind::foxglove;
  if (topic.channel.encoding != "protobuf") return Kind::other;
  if (schema == "fovea.v1.Setup") return Kind::setup;
  if (schema == "fovea.v1.Image") return Kind::frame;
  if (schema == "fovea.v1.Digests") return Kind::digests;
  if (schema == "fovea.v1.Result") return Kind::result;
  return Kind::other;
}

bool RecordingReader::is_chosen(const mcap::Topic& topic, Kind kind) {
  if (kind == Kind::other) return false;
  if (topic_.empty()) topic_ = topic.channel.topic;
  return kind == Kind::foxglove ? topic.channel.topic == topic_
                                : stream_part(topic.channel.topic) == stream_part(topic_);
}

const RecordedFrame* RecordingReader::next() {
  if (!early_damage_.empty()) {
    const std::string damage = std::move(early_damage_.front());
    early_damage_.erase(early_damage_.begin());
    throw mcap::Damage("{}", damage);
  }
  if (std::exchange(holds_first_frame_, false) || advance()) return &frame_;
  holes_.end();
  return nullptr;
}

void RecordingReader::jump_to(const ChunkPlace& place) {
  if (place.file >= session_.files.size()) throw Error("its files have changed");
  early_damage_.clear();
  holds_first_frame_ = false;
  holes_ = {};
  next_file_ = place.file;
  open_next_file();
  // A file without a summary declares its channels before its first message.
  file_->next();
  file_->jump_to(place.start);
  foxglove_frames_ = place.foxglove_frames;
}

// Each file states its own setup, and need not follow on from the one before.
bool RecordingReader::open_next_file() {
  if (next_file_ == session_.files.size()) return false;
  last_sequence_ = lost_sequence_ = open_sequence_ = std::nullopt;
  try {
    file_ = std::make_unique<mcap::Reader>(session_.files[next_file_++]);
  } catch (const Error& error) {
    if (session_.files.size() == 1) throw;
    throw mcap::Damage("skipped a file: {}", error.what());
  }
  is_file_read_ = false;
  last_chunk_start_ = 0;
  mcap::TextMap metadata = file_->first_metadata().values;
  holes_.begin_file(file_->path(), metadata[kRecordingIdKey]);
  return true;
}

std::optional<mcap::Message> RecordingReader::next_message() {
  while (!is_file_read_ || open_next_file()) {
    if (auto message = file_->next()) return message;
    is_file_read_ = true;
    if (!file_->is_cut_off() || (!first_time_ns_ && session_.files.size() == 1)) continue;
    spdlog::warn("'{}' is cut off, or still being written; it was read up to its last whole chunk",
                 file_->path().string());
  }
  return std::nullopt;
}

// Returns whether there was another frame.
bool RecordingReader::advance() {
  open_sequence_.reset();
  while (const auto message = next_message()) {
    const Kind kind = kind_of(message->topic);
    if (!is_chosen(message->topic, kind)) continue;
    try {
      if (take(*message, kind)) return true;
    } catch (const LaterFormat&) {
      throw;
    } catch (const Error& error) {
      lost_sequence_ = message->header.sequence;
      throw mcap::Damage("'{}': skipped a message on '{}': {}", file_->path().string(),
                         message->topic.channel.topic, error.what());
    }
  }
  return false;
}

void RecordingReader::begin_frame(const mcap::MessageHeader& header) {
  open_sequence_ = header.sequence;
  if (!first_time_ns_) first_time_ns_ = header.log_time_ns;
  const auto elapsed_ns = static_cast<std::int64_t>(header.log_time_ns - *first_time_ns_);
  frame_.time_ns = std::clamp(elapsed_ns, frame_.time_ns, kLongestNs);
  frame_.place.reset();
  if (file_->chunk_start() != last_chunk_start_) {
    frame_.place = {next_file_ - 1, file_->chunk_start(), foxglove_frames_};
  }
  frame_.spec.reset();
  frame_.digests.reset();
  frame_.has_new_setup = false;
  frame_.follows_gap = !last_sequence_ || header.sequence != *last_sequence_ + 1;
}

// Returns whether the frame is whole.
bool RecordingReader::take(const mcap::Message& message, Kind kind) {
  const std::uint32_t sequence = message.header.sequence;
  // The rest of a frame that has lost a part.
  if (kind != Kind::foxglove && lost_sequence_ == sequence) return false;
  if (open_sequence_ != sequence || kind == Kind::foxglove) begin_frame(message.header);
  last_chunk_start_ = file_->chunk_start();
  switch (kind) {
    case Kind::setup:
      take_setup(message.data);
      holes_.see_setup(sequence, setup()->frame_id());
      return false;
    case Kind::frame:
      parse(image_, message.data);
      frame_.spec = spec_of(image_);
      return false;
    case Kind::digests:
      parse(frame_.digests.emplace(), message.data);
      return false;
    case Kind::result:
      parse(frame_.result, message.data);
      last_sequence_ = sequence;
      if (frame_.result.markers_only()) {
        holes_.see_setup(sequence, frame_.result.frame_id());
        if (!frame_.result.markers().empty()) markers_.push_back(frame_);
        return false;
      }
      holes_.see_frame(sequence, frame_.result.frame_id(),
                       std::exchange(last_spec_, frame_.spec) != frame_.spec);
      return true;
    default:
      take_foxglove(message);
      return true;
  }
}

void RecordingReader::take_setup(std::string_view data) {
  v1::Setup setup;
  parse(setup, data);
  if (setup.format_version() > kFormatVersion) {
    throw LaterFormat(
        "'{}' has format version {}, and this release reads up to {}; use Fovea {} "
        "or later",
        file_->path().string(), setup.format_version(), kFormatVersion, setup.fovea_version());
  }
  setup_ = std::move(setup);
  frame_.has_new_setup = true;
}

void RecordingReader::take_foxglove(const mcap::Message& message) {
  frame_.result.Clear();
  frame_.result.set_frame_id(foxglove_frames_++);
  foxglove_ = open_foxglove_image(message.topic.schema_name, message.data);
  frame_.spec = foxglove_.spec;
  frame_.result.set_media_time_ns(frame_.time_ns);
  frame_.result.set_capture_time_ns(foxglove_.time_ns != 0
                                        ? foxglove_.time_ns
                                        : static_cast<std::int64_t>(message.header.log_time_ns));
}

void RecordingReader::read(const ImageView& to) {
  const auto decoder = std::move(foxglove_.decoder);
  if (!decoder) {
    const auto* pixels = reinterpret_cast<const std::byte*>(image_.data().data());
    return copy_pixels(ImageLayout::packed(frame_.spec.value()).view(pixels), to);
  }
  try {
    decoder->decode(to);
  } catch (const Error& error) {
    throw mcap::Damage("'{}': skipped image {}: {}", file_->path().string(),
                       frame_.result.frame_id(), error.what());
  }
}

}  // namespace fovea::recording
