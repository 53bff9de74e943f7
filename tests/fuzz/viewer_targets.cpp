// Requests to pause, seek and list folders, seeks in damaged files, and the saved events.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "daemon/config/json_node.hpp"
#include "daemon/http/playback.hpp"
#include "daemon/sources/file/frame_index.hpp"
#include "daemon/streams/allowed_inputs.hpp"
#include "daemon/streams/events/event_json.hpp"
#include "daemon/streams/events/event_log.hpp"
#include "daemon/streams/playback.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fovea::fuzz {
namespace {

void run_playback_request(std::string_view input) {
  const PlaybackRequest request = parse_playback_json(input);
  const int moves = (request.frame ? 1 : 0) + (request.time_s ? 1 : 0) + (request.step ? 1 : 0);
  require(moves == 1 || (moves == 0 && request.paused), "a request asks for one thing");
  const double time_ns = request.time_s.value_or(0) * 1e9;
  require(time_ns >= 0 && time_ns < 0x1p63, "a time fits in nanoseconds");
  const std::int64_t step = request.step.value_or(1);
  require(step != 0 && step >= -Playback::kMaxSteps && step <= Playback::kMaxSteps,
          "a step is within the limits");
}

Inputs playback_request_seeds() {
  return {R"({"paused": true})", R"({"frame": 120, "paused": false})", R"({"time_s": 1.5e1})",
          R"({"step": -10})"};
}

constexpr std::size_t kMaxParentSteps = 3;

// Only `open` may be read. It lies deep enough that no fuzzed path leaves the scratch folder.
std::filesystem::path make_browsed_folders() {
  namespace fs = std::filesystem;
  fs::path base = fs::canonical(scratch_folder()) / "a/b/c";
  for (const char* folder : {"open/sub", "open2", "private"}) fs::create_directories(base / folder);
  for (const char* file : {"open/a.png", "open/sub/b.png", "open2/hidden", "private/hidden"}) {
    std::ofstream(base / file) << "";
  }
  fs::create_symlink("../private", base / "open/out");
  fs::create_symlink("sub", base / "open/in");
  fs::create_symlink("loop", base / "open/loop");
  return base;
}

void run_folder_listing(std::string_view input) {
  static const std::filesystem::path base = make_browsed_folders();
  const std::filesystem::path path = input;
  if (path.is_absolute() || std::cmp_greater(std::ranges::count(path, ".."), kMaxParentSteps)) {
    return;
  }
  const std::string allowed = base / "open";
  const std::string listing = folder_json(std::string(input), base, {.read_paths = {allowed}});
  for (const TomlNode& list : parse_json_table(listing).children) {
    for (const TomlNode& entry : list.children) {
      std::error_code missing;
      const std::string real = std::filesystem::canonical(*entry.text(), missing);
      require((real + "/").starts_with(allowed + "/"), "all that is listed may be read");
    }
  }
}

Inputs folder_listing_seeds() { return {"", "open", "open/in/", "./open//sub/."}; }

// A frame's time and pixels, or none if it is damaged or too large.
std::optional<std::string> next_frame_of(FrameReader& reader) {
  std::optional<std::string> frame;
  refusal_of([&] {
    const std::optional<FrameHeader> header = reader.next();
    auto image = header ? image_for(header->spec) : std::nullopt;
    if (!image) return;
    reader.read(image->view());
    frame = std::to_string(header->time_ns.value_or(-1));
    frame->append(image->view().row<char>(0), header->spec.row_bytes());
  });
  return frame;
}

void check_seeks(OpenReader open, std::string_view file) {
  constexpr std::size_t kMaxSeeks = 4;
  const ReaderOptions options{.path = store(file), .stopped = [] { return false; }};
  const std::unique_ptr<FrameIndex> index = open(options)->read_index({});
  const std::unique_ptr<FrameReader> in_order = open(options);
  for (std::size_t frame = 0; frame < std::min(index->times_ns.size(), kMaxSeeks); ++frame) {
    const std::optional<std::string> expected = next_frame_of(*in_order);
    const auto found = next_frame_of(*open_at_frame(open, options, *index, frame));
    if (!expected) return;
    require(found == expected, "a seek gives the frame that playing gives");
  }
}

void run_seek(std::string_view input) {
  if (input.starts_with("YUV4MPEG2")) return check_seeks(open_y4m_reader, input);
  check_seeks(input.starts_with("\x89MCAP") ? open_mcap_reader : open_stills_reader, input);
}

Inputs seek_seeds() {
  return {find_target("y4m").seeds().at(0), find_target("tiff").seeds().at(0),
          find_target("recording").seeds().at(0), find_target("recording").seeds().at(1)};
}

std::string restored_events(std::string_view text) {
  EventLog log;
  log.restore(parse_events_json(text));
  return events_json(log.list());
}

void run_saved_events(std::string_view input) {
  const std::string saved = restored_events(input);
  std::size_t events = 0;
  require(!refusal_of([&] { events = parse_events_json(restored_events(saved)).events.size(); }),
          "the next start can read the events that this one saves");
  require(events == std::min(parse_events_json(input).events.size(), EventLog::kMaxEvents),
          "no event is lost below the limit");
}

Inputs saved_events_seeds() {
  const Event change{.stream = "eye", .text = "café \"2\"\n", .was = "1", .route = "http"};
  const Event outage{.kind = EventKind::outage,
                     .text = "rtsp://me:secret@camera.example/a",
                     .view_text = "down",
                     .first_ms = 1'800'000'000'000};
  return {events_json({}), events_json({.events = {change, outage}, .since_ms = 5})};
}

}  // namespace

Targets viewer_targets() {
  return {{"playback_request", run_playback_request, playback_request_seeds},
          {"folder_listing", run_folder_listing, folder_listing_seeds},
          {"seek", run_seek, seek_seeds},
          {"saved_events", run_saved_events, saved_events_seeds}};
}

}  // namespace fovea::fuzz
