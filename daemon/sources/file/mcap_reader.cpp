// A recording's frames, as those of any other file.

#include <iterator>
#include <map>

#include "daemon/formats/recording/recording_reader.hpp"
#include "daemon/sources/file/frame_index.hpp"
#include "daemon/sources/file/frame_reader.hpp"

namespace fovea {
namespace {

struct McapIndex final : FrameIndex {
  std::map<std::uint64_t, recording::ChunkPlace> places;  // By frame.
};

class McapReader final : public FrameReader {
 public:
  explicit McapReader(const ReaderOptions& options)
      : options_(options), recording_(options.path, options.topic) {
    if (recording_.has_frames()) return;
    throw Error("'{0}' holds results and no frames; export them with: fovea replay {0} --results -",
                options.path.string());
  }

  SourceTraits traits() const override {
    return {.frames_per_second = recording_.frames_per_second(),
            .frame_count = recording_.frame_count()};
  }

  std::optional<FrameHeader> next() override try {
    const recording::RecordedFrame* frame = recording_.next();
    if (frame == nullptr) return std::nullopt;
    place_ = frame->place;
    if (!frame->spec) throw mcap::Damage("'{}': a result lacks its frame", options_.path.string());
    FrameHeader header{.spec = *frame->spec, .time_ns = frame->time_ns, .recorded = frame->info()};
    if (info(header.spec.format).model == ColorModel::yuv) {
      header.spec.matrix = options_.matrix.value_or(header.spec.matrix);
      header.spec.range = options_.range.value_or(header.spec.range);
    }
    return header;
  } catch (const mcap::Damage& damage) {
    throw DamagedFrame({}, damage.what());
  }

  std::optional<recording::Gap> take_hole() override { return recording_.take_hole(); }

  std::vector<FrameInfo> take_markers() override {
    std::vector<FrameInfo> frames;
    for (const auto& recorded : recording_.take_markers()) frames.push_back(recorded.info());
    return frames;
  }

  void read(const ImageView& to) override try {
    recording_.read(to);
  } catch (const mcap::Damage& damage) {
    throw DamagedFrame({}, damage.what());
  }

  std::unique_ptr<FrameIndex> read_index(const std::stop_token& stop) override {
    auto index = std::make_unique<McapIndex>();
    while (!stop.stop_requested() && index_next_frame(*this, *index)) {
      if (place_) index->places[index->times_ns.size() - 1] = *place_;
      place_.reset();
    }
    return index;
  }

  std::uint64_t jump_towards(const FrameIndex& index, std::uint64_t frame) override {
    const auto& places = static_cast<const McapIndex&>(index).places;
    const auto later = places.upper_bound(frame);
    if (later == places.begin()) return 0;
    const auto& [first_frame, place] = *std::prev(later);
    recording_.jump_to(place);
    return first_frame;
  }

 private:
  const ReaderOptions options_;
  recording::RecordingReader recording_;
  std::optional<recording::ChunkPlace> place_;  // Of the last frame.
};

}  // namespace

std::unique_ptr<FrameReader> open_mcap_reader(const ReaderOptions& options) {
  return std::make_unique<McapReader>(options);
}

}  // namespace fovea
