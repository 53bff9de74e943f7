#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/sleep.hpp"
#include "daemon/sources/file/frame_index.hpp"
#include "daemon/sources/file/frame_reader.hpp"
#include "daemon/sources/file/reader_choice.hpp"
#include "daemon/sources/file/slot_filler.hpp"
#include "daemon/sources/file/stills_folder.hpp"
#include "daemon/sources/pacer.hpp"
#include "daemon/sources/playable.hpp"
#include "daemon/sources/source_kind.hpp"

namespace fovea {
namespace {

constexpr double kMinFramesPerSecond = 0.001;
constexpr int kMaxPlaneIndex = 1'000'000;
constexpr int kMaxDecoders = 256;
constexpr double kMinSpeed = 0.001;
constexpr std::chrono::milliseconds kClientCheckPeriod{50};

PlaneChoice plane_choice(const Params& params) {
  const auto index = [&](std::string_view key) {
    const auto value = static_cast<int>(params.integer(key));
    return value >= 0 ? std::optional(value) : std::nullopt;
  };
  return {index("channel"), index("z"), index("position")};
}

class FileSource final : public Source, public Playable {
 public:
  explicit FileSource(const SourceRequest& request)
      : open_reader_(choose_reader(request.name)),
        options_{request.name,
                 choice_unless_auto(request.params, "matrix", ColorMatrix::bt601),
                 choice_unless_auto(request.params, "range", ColorRange::limited),
                 [this] { return pacer_.stopped(); },
                 std::make_shared<DecoderChoice>(request.params.choice<Decoder>("decoder"),
                                                 request.device, request.name),
                 request.mode == SourceMode::batch
                     ? static_cast<int>(request.params.integer("decoders"))
                     : 1,
                 request.mode == SourceMode::served && request.params.flag("loop") &&
                     !is_pipe(request.name),
                 request.params.text("topic"),
                 plane_choice(request.params),
                 request.mode == SourceMode::served && request.params.number("speed") > 0},
        bayer_format_(choice_unless_auto(request.params, "bayer", PixelFormat::bayer_rggb8)),
        fixed_rate_(request.params.number("fps") > 0),
        served_(request.mode == SourceMode::served),
        can_seek_(!is_pipe(request.name)),
        speed_(request.params.number("speed")),
        // A pipe's writer sets the pace.
        pacer_((is_pipe(request.name) && !fixed_rate_) || speed_ == 0 ? SourceMode::batch
                                                                      : request.mode) {
    // A daemon must not wait for a pipe's writer before it starts.
    if (request.mode == SourceMode::batch || !is_pipe(request.name)) {
      reader_ = open_reader_(options_);
      traits_ = reader_->traits();
      if (const std::string warning = reader_->warning(); !warning.empty()) {
        spdlog::warn("'{}': {}", request.name, warning);
      }
    }
    if (fixed_rate_) traits_.frames_per_second = request.params.number("fps");
    if (options_.loops) traits_.frame_count.reset();
    // A paced source makes do with the slots of its stream's queue.
    if (options_.is_paced) traits_.parallel_frames = 1;
    traits_.waits_for_client = request.params.flag("wait_for_client");
    rate_ =
        std::max(traits_.frames_per_second.value_or(kDefaultFramesPerSecond), kMinFramesPerSecond);
    traits_.frames_per_second = served_ && speed_ > 0 ? rate_ * speed_ : rate_;
  }

  SourceTraits traits() const override { return traits_; }

  void run(SourceOutput& output) override { play(output, {}); }
  void stop() override { pacer_.stop(); }

  bool play(SourceOutput& output, const std::stop_token& interrupt) override {
    std::stop_source halt;
    const auto request_halt = [&] { halt.request_stop(); };
    const std::stop_callback on_interrupt(interrupt, request_halt);
    const std::stop_callback on_stop(pacer_.stop_token(), request_halt);
    pacer_.restart();
    return deliver_while(output, halt.get_token(),
                         [&](SlotFiller& /*filler*/) { return !halt.stop_requested(); });
  }

  bool step(SourceOutput& output) override {
    const std::uint64_t before = delivered_;
    reads_all_ = true;
    const bool goes_on = deliver_while(output, pacer_.stop_token(), [&](SlotFiller& filler) {
      filler.hand_on_all();
      pacer_.restart();
      return delivered_ == before;
    });
    reads_all_ = false;
    return goes_on;
  }

  void seek(std::uint64_t frame) override {
    header_.reset();
    reader_.reset();
    reader_ = open_at_frame(open_reader_, options_, *index_, frame);
    next_frame_ = next_id_ = frame;
    first_id_ = id_shift_ = 0;
    any_read_ = true;
  }

  bool can_seek() const override { return can_seek_; }
  bool loops() const override { return options_.loops; }

  std::optional<FilePosition> position() const override {
    const std::scoped_lock lock(position_mutex_);
    return position_;
  }

  std::vector<std::int64_t> read_times(const std::stop_token& stop) override {
    ReaderOptions options = options_;
    options.loops = false;
    options.is_paced = true;
    options.decoder = std::make_shared<DecoderChoice>(Decoder::cpu, nullptr, "");
    index_ = open_reader_(options)->read_index(stop);
    const bool has_own_times = !fixed_rate_ && std::ranges::any_of(index_->times_ns, [](auto time) {
      return time.has_value();
    });
    std::vector<std::int64_t> times_ns;
    for (const std::optional<std::int64_t>& own : index_->times_ns) {
      const std::int64_t before = times_ns.empty() ? 0 : times_ns.back();
      times_ns.push_back(has_own_times ? std::max(own.value_or(before), before)
                                       : frame_time_ns(times_ns.size(), rate_));
    }
    return times_ns;
  }

 private:
  // Returns false at the end.
  template <typename Condition>
  bool deliver_while(SourceOutput& output, const std::stop_token& halt, const Condition& goes_on) {
    SlotFiller filler([&](SlotFiller::Filled filled) { hand_on(std::move(filled), output); });
    try {
      while (!pacer_.stopped() && goes_on(filler)) {
        if (!reader_) reader_ = open_reader_(options_);
        if (advance(output, filler, halt)) continue;
        end_pass(filler);
        if (!options_.loops) return false;
      }
      filler.hand_on_all();
    } catch (const Error&) {
      // Stopping cuts a pipe off wherever it is.
      if (!pacer_.stopped()) throw;
    }
    return !pacer_.stopped();
  }

  // Deals with one frame, unless `halt` comes before it is due. Returns false at the end of a pass.
  bool advance(SourceOutput& output, SlotFiller& filler, const std::stop_token& halt) {
    FrameInfo frame{.id = next_id_, .media_time_ns = frame_time_ns(next_frame_, rate_)};
    try {
      if (!header_) {
        header_ = next_header(filler);
        if (const auto hole = reader_->take_hole()) output.report_gap(*hole);
        report_markers(output, filler);
        if (!header_) return false;
      }
      if (next_frame_ > 0 && !header_->recorded) warn_if_rate_is_assumed();
      frame.name = header_->name;
      if (header_->time_ns && !fixed_rate_) frame.media_time_ns = *header_->time_ns;
      media_time_ns_ = frame.media_time_ns;
      const std::int64_t due_ns = scaled(pass_start_ns_ + media_time_ns_);
      filler.hand_on_until(pacer_.due_time(due_ns));
      if (!pacer_.wait_until(due_ns, halt)) return true;
      if (header_->recorded) take_recorded(*header_->recorded, frame);
      frame.playing_time_ns = media_time_ns_;
      // The first pass reads everything, so that damage is reported whoever is watching.
      frame.blank = first_id_ > 0 && !reads_all_ && !output.watched();
      if (frame.blank && speed_ == 0) sleep_for(kClientCheckPeriod, halt);
      deliver(*header_, frame, output, filler);
    } catch (const DamagedFrame& damage) {
      report(damage, frame, output);
    }
    header_.reset();
    ++next_frame_;
    ++next_id_;
    return true;
  }

  void take_recorded(const FrameInfo& recorded, FrameInfo& frame) {
    // A later pass counts on from the one before.
    if (!any_read_) id_shift_ = first_id_ > 0 ? next_id_ - recorded.id : 0;
    frame = recorded;
    next_id_ = frame.id += id_shift_;
    if (fixed_rate_) frame.media_time_ns = media_time_ns_;
  }

  void end_pass(SlotFiller& filler) {
    filler.hand_on_all();
    if (!std::exchange(any_read_, false)) {
      if (last_damage_.empty()) {
        last_damage_ = fmt::format("'{}' holds no frames", options_.path.string());
      }
      throw Error("no frame could be read: {}", last_damage_);
    }
    if (!reader_->has_looped()) reader_.reset();
    pass_start_ns_ += std::exchange(media_time_ns_, 0) + frame_time_ns(1, rate_);
    first_id_ = next_id_;
    next_frame_ = 0;
    last_damage_.clear();
  }

  std::optional<FrameHeader> next_header(SlotFiller& filler) try {
    return reader_->next();
  } catch (const Error&) {
    filler.hand_on_all();
    throw;
  }

  void report_markers(SourceOutput& output, SlotFiller& filler) {
    for (FrameInfo& frame : reader_->take_markers()) {
      filler.hand_on_all();
      frame.id += id_shift_;
      shift_markers(frame);
      output.report_markers(std::move(frame));
    }
  }

  // Markers keep their distance from the recorded capture time.
  void stamp_now(FrameInfo& frame) {
    const std::uint64_t recorded_ns = std::exchange(frame.capture_time_ns, now_ns());
    time_shift_ns_ = frame.capture_time_ns - recorded_ns;
    shift_markers(frame);
  }

  void shift_markers(FrameInfo& frame) const {
    for (Marker& marker : frame.markers) {
      marker.time_ns = static_cast<std::int64_t>(marker.time_ns + time_shift_ns_);
    }
  }

  void report(const DamagedFrame& damage, FrameInfo& frame, SourceOutput& output) {
    frame.name = damage.name;
    if (!keeps_capture_time_) stamp_now(frame);
    last_damage_ = damage.what();
    output.report_loss(frame, last_damage_);
  }

  // Not before a second frame, since a single still needs no rate.
  void warn_if_rate_is_assumed() {
    if (std::exchange(rate_checked_, true) || fixed_rate_) return;
    if (reader_->traits().frames_per_second) return;
    spdlog::warn(
        "'{0}' states no frame rate, so {1} frames/s is assumed; set 'fps', as in '{0}?fps=10'",
        options_.path.string(), rate_);
  }

  std::int64_t scaled(std::int64_t time_ns) const {
    constexpr double kLatestNs = 1e18;
    const double scaled_ns = static_cast<double>(time_ns) / std::max(speed_, kMinSpeed);
    return static_cast<std::int64_t>(std::min(scaled_ns, kLatestNs));
  }

  void deliver(const FrameHeader& header, const FrameInfo& description, SourceOutput& output,
               SlotFiller& filler) {
    if (!filler.is_idle()) filler.make_room(header.spec, output.max_held_frames());
    Frame frame = acquire(header, output);
    if (!frame) return stop();
    frame.info() = description;
    keeps_capture_time_ = header.recorded && !served_;
    if (description.blank) return filler.fill_now(std::move(frame), [](const Frame& /*slot*/) {});
    if (PixelReader read = needs_pool() ? reader_->detach() : nullptr) {
      return filler.start(std::move(frame), header.spec, std::move(read));
    }
    filler.fill_now(std::move(frame), [&](const Frame& slot) {
      if (header.on_device) return reader_->read_on_device(slot);
      reader_->read(pixels_as(slot, header.spec));
    });
  }

  bool needs_pool() const {
    if (!options_.is_paced) {
      return traits_.parallel_frames > 1 &&
             (!last_read_time_ || last_read_time_ > kMinPoolTaskTime);
    }
    // A paced source that keeps up alone does not depend on how busy the pool is.
    const Seconds period(1 / (rate_ * speed_));
    return last_read_time_ > std::max<Seconds>(period / 2, kMinPoolTaskTime);
  }

  void hand_on(SlotFiller::Filled filled, SourceOutput& output) {
    FrameInfo& frame = filled.frame.info();
    last_read_time_ = filled.read_time;
    if (filled.damage) return report(*filled.damage, frame, output);
    if (!keeps_capture_time_) stamp_now(frame);
    {
      const std::scoped_lock lock(position_mutex_);
      position_ = {next_frame_ - (next_id_ - frame.id), frame.id,
                   frame.playing_time_ns.value_or(0)};
    }
    output.submit(std::move(filled.frame));
    any_read_ = true;
    ++delivered_;
  }

  Frame acquire(const FrameHeader& header, SourceOutput& output) const {
    ImageSpec spec = header.spec;
    const std::string& name = header.name;
    try {
      const bool is_deep = spec.format == PixelFormat::gray16;
      if (bayer_format_ && spec.format != PixelFormat::gray8 && !is_deep) {
        throw UsageError("'bayer' is for grey frames of 8 to 16 bits, but '{}' holds {}",
                         options_.path.string(), to_string(spec));
      }
      if (bayer_format_)
        spec.format = is_deep ? bayer16_format_for(*bayer_format_) : *bayer_format_;
      return header.on_device ? output.acquire_on_device(spec) : output.acquire(spec);
    } catch (const Error& refusal) {
      // The settings suit the stills before this one, so they may well suit those after it.
      if (name.empty() || delivered_ == 0) throw;
      throw DamagedFrame(name, fmt::format("'{}': {}", name, refusal.what()));
    }
  }

  const OpenReader open_reader_;
  const ReaderOptions options_;
  const std::optional<PixelFormat> bayer_format_;
  const bool fixed_rate_;
  const bool served_;
  const bool can_seek_;
  const double speed_;
  Pacer pacer_;
  SourceTraits traits_;
  double rate_ = kDefaultFramesPerSecond;

  std::unique_ptr<FrameReader> reader_;
  std::unique_ptr<FrameIndex> index_;
  std::optional<FrameHeader> header_;  // Of a frame that waits for its time.
  std::uint64_t next_frame_ = 0;       // In the file.
  std::uint64_t next_id_ = 0;
  std::uint64_t first_id_ = 0;       // Of this pass.
  std::uint64_t time_shift_ns_ = 0;  // It wraps, since a file may hold any time.
  std::uint64_t id_shift_ = 0;       // From recorded ids.
  std::int64_t pass_start_ns_ = 0;
  std::int64_t media_time_ns_ = 0;
  std::uint64_t delivered_ = 0;
  bool reads_all_ = false;  // Even frames that nothing watches.
  bool any_read_ = false;   // In this pass.
  std::string last_damage_;
  bool keeps_capture_time_ = false;
  std::optional<Clock::duration> last_read_time_;
  bool rate_checked_ = false;

  mutable std::mutex position_mutex_;
  std::optional<FilePosition> position_;
};

void check_file(const SourceRequest& request) {
  const double rate = request.params.number("fps");
  if (rate > 0 && rate < kMinFramesPerSecond) {
    throw SettingError("fps", fmt::format("'fps' must be 0 or at least {}", kMinFramesPerSecond));
  }
  if (request.is_elsewhere) return;
  const OpenReader reader = choose_reader(request.name);
  if (reader == open_stills_reader && !holds_readable_stills(request.name))
    list_stills(request.name);
  if (reader != open_stills_reader && !plane_choice(request.params).is_first()) {
    throw UsageError(
        "'channel', 'z' and 'position' choose among a TIFF's planes, but '{}' is not one",
        request.name);
  }
  const bool is_video =
      reader != open_stills_reader && reader != open_y4m_reader && reader != open_mcap_reader;
  if (request.params.choice<Decoder>("decoder") == Decoder::nvdec && !is_video) {
    throw SettingError(
        "decoder",
        fmt::format("NVDEC is for H.264 and HEVC video, which '{}' is not; leave 'decoder' out",
                    request.name));
  }
}

std::unique_ptr<Source> open_file(const SourceRequest& request) {
  return std::make_unique<FileSource>(request);
}

std::vector<Resource> file_resources(const SourceSpec& spec, const std::string& path) {
  return {{Resource::Kind::input_path, spec.uri, path}};
}

// NVDEC hides damage within a picture, and a file has no packet numbers that would show it.
ParamSpec decoder_param() {
  ParamSpec spec = DecoderChoice::param();
  spec.default_value = std::string("cpu");
  return spec;
}

std::vector<ParamSpec> file_params() {
  return {
      ParamSpec::flag("loop", true, "When served, start again at the end."),
      ParamSpec::number("fps", 0, 0, 100000,
                        "Frames per second; 0 for the file's own timing, or 30 if it has none."),
      ParamSpec::number("speed", 1, 0, 10000,
                        "The playback speed when served; 0 for as fast as possible."),
      ParamSpec::flag("wait_for_client", false,
                      "When served, wait to play until a client subscribes."),
      ParamSpec::text("topic", "",
                      "The recording's topic to read; by default the first with images."),
      ParamSpec::integer("channel", -1, -1, kMaxPlaneIndex,
                         "A TIFF's channel, from 0; -1 if it has only one."),
      ParamSpec::integer("z", -1, -1, kMaxPlaneIndex,
                         "A TIFF's z plane, from 0; -1 if it has only one."),
      ParamSpec::integer("position", -1, -1, kMaxPlaneIndex,
                         "A TIFF's stage position, from 0; -1 if it has only one."),
      ParamSpec::choice("bayer", {"none", "rggb", "bggr", "grbg", "gbrg"},
                        "Take grey frames as a Bayer mosaic in this order."),
      ParamSpec::choice("matrix", {"auto", "bt601", "bt709"}, "The colour matrix of YUV frames."),
      ParamSpec::choice("range", {"auto", "limited", "full"}, "The range of YUV frames."),
      decoder_param(),
      ParamSpec::integer("decoders", 0, 0, kMaxDecoders,
                         "In a batch, how many decoders share a video; 0 to suit the machine.")};
}

}  // namespace

std::vector<SourceKind> file_sources() {
  return {
      {.type =
           {"file",
            "The path of a video, a recording, a Y4M file or pipe, a still, or a folder of stills.",
            file_params()},
       .form = UriForm::path,
       .open = open_file,
       .check = check_file,
       .resources = file_resources,
       .list_files = list_input_files}};
}

}  // namespace fovea
