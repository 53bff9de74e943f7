extern "C" {
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
}

#include <spdlog/spdlog.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "daemon/formats/ffmpeg/damage_tracker.hpp"
#include "daemon/formats/ffmpeg/handles.hpp"
#include "daemon/formats/ffmpeg/video_decoder.hpp"
#include "daemon/sources/file/ffmpeg/loop_point.hpp"
#include "daemon/sources/file/ffmpeg/media_clock.hpp"
#include "daemon/sources/file/ffmpeg/parallel_decoder.hpp"
#include "daemon/sources/file/ffmpeg/shown_picture.hpp"
#include "daemon/sources/file/ffmpeg/stream_tags.hpp"
#include "daemon/sources/file/ffmpeg/video_index.hpp"
#include "daemon/sources/file/frame_index.hpp"
#include "daemon/sources/file/frame_reader.hpp"

namespace fovea {
namespace {

constexpr std::string_view kNeedsPresenting =
    "it is used only for upright video with square pixels, and this is rotated or stretched";

// Where it can, it loops by sending the first packet straight after the last. Ending the video
// would reset the decoder, and NVDEC takes several frames' time to start again.
class VideoReader final : public FrameReader {
 public:
  explicit VideoReader(const ReaderOptions& options)
      : options_(options),
        path_(options.path),
        choice_(options.decoder),
        seeks_loop_point_(options.loops) {
    capture_av_log();
    open_container();
    // Probing decodes the first picture, and an image's own header tells the decoder enough.
    const bool is_image = std::string_view(container_->iformat->name).ends_with("_pipe");
    if (!options.is_still || !is_image) {
      require(avformat_find_stream_info(container_.get(), nullptr));
    }
    open_decoder(options);
    rate_ = stated_rate(*container_, *stream_);
    reset_clock();
    if (options.decoders != 1) open_parallel_decoder(options);
  }

  SourceTraits traits() const override {
    SourceTraits traits;
    if (rate_) traits.frames_per_second = av_q2d(*rate_);
    if (stream_->nb_frames > 0) traits.frame_count = stream_->nb_frames;
    return traits;
  }

  std::optional<FrameHeader> next() override {
    has_looped_ = false;
    if (auto header = next_in_parallel()) return header;
    if (!holds_picture_) holds_picture_ = decode();
    if (const auto loss = damage_.take_loss_before()) {
      advance(loss->timestamp);
      throw damage(loss->problem);
    }
    if (!holds_picture_) {
      check_complete();
      return std::nullopt;
    }
    if (next_pass_ && damage_.packet_of_picture() >= *next_pass_) {
      begin_pass();
      return std::nullopt;
    }
    holds_picture_ = false;
    has_picture_ = true;
    const std::optional<std::int64_t> time_ns = advance(decoder_->timestamp());
    if (!damage_.problem().empty()) throw damage(damage_.problem());
    return FrameHeader{
        .spec = as_stated(shown_spec()), .time_ns = time_ns, .on_device = decoder_->is_on_device()};
  }

  bool has_looped() const override { return has_looped_; }

  void read(const ImageView& slot) override {
    ImageView to = slot;
    if (to.spec.format == bayer_format_) to.spec.format = gray_format_for(to.spec.format);
    try {
      if (!parallel_) return shown_.write(*decoder_, to);
      copy_pixels(ahead_->stored.layout.view(ahead_->stored.buffer.host), to);
    } catch (const Error& error) {
      throw Error("'{}': {}", path_.string(), error.what());
    }
  }

  void read_on_device(const Frame& to) override {
    if (parallel_) return parallel_->write_on_device(*ahead_, to.buffer());
    decoder_->write_on_device(to.layout(), to.buffer());
  }

  std::unique_ptr<FrameIndex> read_index(const std::stop_token& stop) override {
    std::vector<PacketFacts> packets;
    while (!stop.stop_requested() && read_packet(*packet_)) {
      packets.emplace_back(*packet_, decoder_->starts_afresh(*packet_));
    }
    auto index = std::make_unique<VideoIndex>();
    if (index_packets(packets, *stream_->codecpar, *index)) {
      for (const std::int64_t stamp : index->timestamps) index->times_ns.push_back(advance(stamp));
      return index;
    }
    // Only decoding tells which frames it has.
    VideoReader reader(options_);
    while (!stop.stop_requested() && index_next_frame(reader, *index)) continue;
    return index;
  }

  std::uint64_t jump_towards(const FrameIndex& index, std::uint64_t frame) override {
    const auto& video = static_cast<const VideoIndex&>(index);
    const auto later =
        std::ranges::upper_bound(video.key_frames, frame, {}, &VideoIndex::KeyFrame::frame);
    if (later == video.key_frames.begin() || std::prev(later)->frame == 0) return 0;
    const VideoIndex::KeyFrame& key = *std::prev(later);
    seek_to_packet(*container_, stream_->index, key.packet, *packet_);
    demuxer_error_.clear();
    seeks_loop_point_ = false;
    packets_read_ = key.packet_number + 1;
    damage_.send(*decoder_, packet_.get());
    decode_key_frame();
    for (std::uint64_t before = 0; before < key.frame; ++before) advance(video.timestamps[before]);
    return key.frame;
  }

 private:
  // In an open GOP, pictures that cannot be decoded from here come before the key frame's own.
  void decode_key_frame() {
    constexpr int kMaxPicturesBefore = 32;
    for (int count = 0; count <= kMaxPicturesBefore && decode(); ++count) {
      if (damage_.packet_of_picture() != 0) continue;
      while (damage_.take_loss_before()) continue;
      holds_picture_ = damage_.problem().empty();
      break;
    }
    if (!holds_picture_) throw Error("a key frame cannot be decoded by itself");
  }

  void open_parallel_decoder(const ReaderOptions& options) {
    if (!SplitRules::covers(*stream_->codecpar)) return;
    const int engines = decoder_->nvdec_engines();
    VideoSetup setup{.codec = *codec_,
                     .parameters = own(avcodec_parameters_alloc()),
                     .time_base = stream_->time_base,
                     .tags = shown_.tags(),
                     .matrix = options.matrix,
                     .range = options.range,
                     .nvdec = engines > 0 ? choice_->device() : nullptr};
    require(avcodec_parameters_copy(setup.parameters.get(), stream_->codecpar));
    parallel_.emplace(
        std::move(setup), [this](AVPacket& packet) { return read_packet(packet); },
        options.decoders, engines);
  }

  // None once the single decoder has taken over.
  std::optional<FrameHeader> next_in_parallel() {
    if (!parallel_) return std::nullopt;
    ahead_ = parallel_->next();
    if (ahead_ == nullptr) {
      if (frames_ > 0)
        spdlog::debug("'{}': {} frames came from several decoders", path_.string(), frames_);
      unsent_ = parallel_->take_rest();
      for (const HeldPacket& held : unsent_) is_delivered_.push_back(held.is_delivered);
      parallel_.reset();
      return std::nullopt;
    }
    if (parallel_->is_on_device()) choice_->note_nvdec_works();
    return FrameHeader{.spec = as_stated(ahead_->stored.layout.spec),
                       .time_ns = advance(ahead_->timestamp),
                       .on_device = parallel_->is_on_device()};
  }

  DamagedFrame damage(std::string_view problem) const {
    return {"", fmt::format("'{}': frame {} {}", path_.string(), frames_ - 1, problem)};
  }

  // Counts a frame, and returns its time if the file has times.
  std::optional<std::int64_t> advance(std::int64_t timestamp) {
    ++frames_;
    return rate_ ? std::optional(clock_.advance(timestamp)) : std::nullopt;
  }

  void reset_clock() {
    if (!rate_) return;
    clock_ = MediaClock(stream_->time_base, *rate_,
                        (container_->iformat->flags & AVFMT_TS_DISCONT) != 0);
  }

  ImageSpec as_stated(ImageSpec spec) const {
    if (bayer_format_ && spec.format == gray_format_for(*bayer_format_))
      spec.format = *bayer_format_;
    return spec;
  }

  ImageSpec shown_spec() {
    const ImageSpec spec = shown_.advance(*decoder_);
    if (shown_.changes() && decoder_->is_on_device()) {
      throw Error("NVDEC cannot decode '{}' from frame {} on: {}; set decoder to 'cpu'",
                  path_.string(), frames_ - 1, kNeedsPresenting);
    }
    return spec;
  }

  Error unsupported(std::string_view detail) const {
    return Error("cannot read '{}': its format is unsupported: {}", path_.string(), detail);
  }

  void require(int status) const {
    if (status >= 0) return;
    if (is_unsupported_status(status)) throw unsupported("FFmpeg lacks a feature that it needs");
    throw Error("cannot read '{}' as a video; it may be damaged or cut off: {}", path_.string(),
                demuxer_error_.empty() ? av_error_text(status) : demuxer_error_);
  }

  // Some of these open what they list without asking the protocol whitelist.
  void refuse_list(const AVInputFormat& format) const {
    if (av_match_name(format.name, "concat,dash,hls,imf,sdp") == 0) return;
    throw Error("'{}' is a list of other files or addresses ({}); name a video or a camera itself",
                path_.string(), format.name);
  }

  // The file is opened here, so that the demuxer can be forbidden to open anything.
  void open_container() {
    const std::string url = av_file_url(path_);
    AVIOContext* file = nullptr;
    require(avio_open(&file, url.c_str(), AVIO_FLAG_READ));
    file_.reset(file);
    const AVInputFormat* format = nullptr;
    const int probed = av_probe_input_buffer(file, &format, url.c_str(), nullptr, 0, 0);
    if (probed == AVERROR_INVALIDDATA && avio_size(file) > 0)
      throw unsupported("it is no video that FFmpeg knows");
    require(probed);
    refuse_list(*format);

    AVFormatContext* container = own(avformat_alloc_context()).release();
    container->opaque = &demuxer_error_;
    container->pb = file;
    av_opt_set(container, "protocol_whitelist", "none", 0);
    AVDictionary* options = nullptr;
    av_dict_set(&options, kRateOption, fmt::format("{}/{}", kNoRate.num, kNoRate.den).c_str(), 0);
    // This frees the context if it fails.
    const int opened = avformat_open_input(&container, url.c_str(), format, &options);
    av_dict_free(&options);
    require(opened);
    container_.reset(container);
    // Whatever was wrong with the header did not matter.
    demuxer_error_.clear();
  }

  void open_decoder(const ReaderOptions& options) {
    const int index = av_find_best_stream(container_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, &codec_, 0);
    if (index == AVERROR_DECODER_NOT_FOUND)
      throw unsupported("FFmpeg has no decoder for its video");
    // FFmpeg offers to draw text files as a terminal would.
    if (index < 0 || codec_->id == AV_CODEC_ID_ANSI) {
      throw Error("'{}' holds no video", path_.string());
    }
    for (AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
      if (stream->index != index) stream->discard = AVDISCARD_ALL;
    }
    stream_ = container_->streams[index];

    shown_ = ShownPicture(PresentationTags::of(*container_, *stream_));
    const AVCodecParameters& video = *stream_->codecpar;
    DecodingLimits limits;
    // The files of such a folder are decoded side by side already.
    if (options.is_still && !options.is_paced) limits.threads = 1;
    if (shown_.tags().presentation.changes({.width = video.width, .height = video.height}))
      limits.against_nvdec = kNeedsPresenting;
    else
      bayer_format_ = stated_bayer_format(*stream_);
    decoder_.emplace(*choice_, PictureConverter(options.matrix, options.range));
    require(decoder_->open(*codec_, video, stream_->time_base, limits));
  }

  // Returns whether there was another picture.
  bool decode() {
    while (true) {
      const int status = damage_.receive(*decoder_);
      if (status == AVERROR_EOF) return false;
      if (status == AVERROR(EAGAIN)) {
        feed_decoder();
        continue;
      }
      const auto packet = static_cast<std::size_t>(damage_.packet_of_picture());
      if (packet >= is_delivered_.size() || !is_delivered_[packet]) return true;
    }
  }

  // The decoder holds its first picture.
  void begin_pass() {
    has_looped_ = true;
    next_pass_.reset();
    frames_ = 0;
    reset_clock();
  }

  // Sends the next packet, or the end of the file.
  void feed_decoder() {
    if (unsent_.empty())
      return damage_.send(*decoder_, read_packet(*packet_) ? packet_.get() : nullptr);
    damage_.send(*decoder_, unsent_.front().packet.get());
    unsent_.pop_front();
  }

  // Returns whether the video had another.
  bool read_packet(AVPacket& packet) {
    while (!has_read_all_) {
      av_packet_unref(&packet);
      const int status = av_read_frame(container_.get(), &packet);
      if (status < 0 && (status != AVERROR_EOF || !rewind(packet))) {
        if (status != AVERROR_EOF && demuxer_error_.empty()) demuxer_error_ = av_error_text(status);
        has_read_all_ = true;
        break;
      }
      // To the decoder, an empty packet would mean the end.
      if (packet.stream_index != stream_->index || packet.size == 0) continue;
      last_packet_whole_ = (packet.flags & AV_PKT_FLAG_CORRUPT) == 0;
      if (std::exchange(seeks_loop_point_, false) && decoder_->starts_afresh(packet)) {
        loop_point_.emplace(path_, packet);
      }
      ++packets_read_;
      return true;
    }
    return false;
  }

  // Reads the first packet again, if this pass has gone well so far.
  bool rewind(AVPacket& packet) {
    if (!loop_point_ || !has_picture_ || next_pass_ || !is_complete()) return false;
    const bool went_back = loop_point_->rewind(*container_, packet);
    // A failed seek does not mean that the file is damaged.
    demuxer_error_.clear();
    if (went_back) next_pass_ = damage_.packets_sent();
    return went_back;
  }

  bool index_exceeds_file() const {
    const int entries = avformat_index_get_entries_count(stream_);
    if (entries == 0 || container_->pb == nullptr) return false;
    const AVIndexEntry& last = *avformat_index_get_entry(stream_, entries - 1);
    return last.pos + last.size > avio_size(container_->pb);
  }

  // Demuxers report most cut-off files as a normal end.
  bool is_complete() const {
    return demuxer_error_.empty() && last_packet_whole_ && !index_exceeds_file();
  }

  // The AVI demuxer passes over a chunk with a damaged header without a word. Where frames are
  // predicted, the decoder notices.
  std::int64_t frames_passed_over() const {
    const bool is_intra = (avcodec_descriptor_get(stream_->codecpar->codec_id)->props &
                           AV_CODEC_PROP_INTRA_ONLY) != 0;
    if (!is_intra || av_match_name(container_->iformat->name, "avi") == 0) return 0;
    std::int64_t listed = 0;
    for (int entry = 0; entry < avformat_index_get_entries_count(stream_); ++entry) {
      listed += avformat_index_get_entry(stream_, entry)->size > 0 ? 1 : 0;
    }
    return listed - packets_read_;
  }

  void check_complete() const {
    if (const std::int64_t missing = frames_passed_over(); missing > 0 && is_complete()) {
      throw Error("'{}' is damaged: {} of the frames in its index could not be found",
                  path_.string(), missing);
    }
    if (is_complete()) return;
    throw Error("'{}' is cut off or damaged: {}", path_.string(),
                demuxer_error_.empty() ? "the file ends before its video does" : demuxer_error_);
  }

  const ReaderOptions options_;
  const std::filesystem::path path_;
  const std::shared_ptr<DecoderChoice> choice_;
  std::string demuxer_error_;  // The demuxer's first error.
  AvHandle<AVIOContext> file_;
  AvHandle<AVFormatContext> container_;
  AVStream* stream_ = nullptr;
  const AVCodec* codec_ = nullptr;
  DamageTracker damage_;
  std::optional<VideoDecoder> decoder_;
  bool holds_picture_ = false;  // That next() has not dealt with yet.
  AvHandle<AVPacket> packet_ = own(av_packet_alloc());
  ShownPicture shown_;
  std::optional<PixelFormat> bayer_format_;
  std::optional<AVRational> rate_;
  MediaClock clock_;
  std::uint64_t frames_ = 0;
  std::int64_t packets_read_ = 0;
  bool last_packet_whole_ = true;
  bool has_read_all_ = false;

  bool seeks_loop_point_;
  std::optional<LoopPoint> loop_point_;
  bool has_picture_ = false;
  std::optional<std::int64_t> next_pass_;  // Its first packet, once that has been sent.
  bool has_looped_ = false;

  std::optional<ParallelDecoder> parallel_;
  const ParallelDecoder::Picture* ahead_ = nullptr;  // Its present picture.
  // What it has left to the single decoder, and which of those packets have had their frame.
  std::deque<HeldPacket> unsent_;
  std::vector<bool> is_delivered_;
};

}  // namespace

std::unique_ptr<FrameReader> open_video_reader(const ReaderOptions& options) {
  return std::make_unique<VideoReader>(options);
}

}  // namespace fovea
