#include "daemon/sinks/recording/recorder.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "daemon/formats/prometheus/metrics.hpp"
#include "daemon/formats/recording/format.hpp"

namespace fovea::recording {
namespace {

constexpr std::size_t kMaxWaitingCommands = 64;
constexpr std::chrono::seconds kLongWait{2};

double seconds_between(std::uint64_t from_ns, std::uint64_t to_ns) {
  return static_cast<double>(static_cast<std::int64_t>(to_ns - from_ns)) * 1e-9;
}

}  // namespace

Recorder::Recorder(RecordSettings settings, v1::Setup setup, Timing timing, StreamCalls stream)
    : settings_(std::move(settings)),
      stream_(setup.stream()),
      timing_(timing),
      intake_(settings_, std::move(setup), stream.update_setup, timing),
      listening_(settings_.start || settings_.pre_roll_s > 0),
      stream_calls_(std::move(stream)),
      health_(stream_, timing) {}

void Recorder::start() {
  // A stream waits for its active sinks, and may end before the thread has begun.
  const bool is_on = state().is_on.value_or(settings_.start);
  health_.update([&](SinkStatus& status) { status.active = is_on; });
  thread_ = std::async(std::launch::async, [this] { run(); });
}

void Recorder::start_recording(std::string label, std::optional<double> pre_roll_s, Done done) {
  if (!label.empty() && !is_valid_name(label)) {
    throw UsageError("a recording's label has {}", kNameRule);
  }
  const double seconds = pre_roll_s.value_or(settings_.pre_roll_s);
  if (std::isnan(seconds) || seconds < 0 || seconds > settings_.pre_roll_s) {
    throw UsageError("stream {} keeps the last {} s, not {}; its record table sets 'pre_roll_s'",
                     stream_, settings_.pre_roll_s, seconds);
  }
  post(
      [this, label = std::move(label), seconds] {
        std::string path = begin(label, seconds);
        {
          const std::scoped_lock lock(mutex_);
          state_ = {true, label};
        }
        // Frames that are already under way lack what a recording needs.
        stream_calls_.drain();
        return path;
      },
      std::move(done));
}

void Recorder::stop_recording(Done done) {
  post(
      [this] {
        if (const std::scoped_lock lock(mutex_); state_.is_on.value_or(settings_.start))
          state_ = {.is_on = false};
        if (files_) stream_calls_.flush_markers();
        return finish_recording();
      },
      std::move(done));
}

RecordingControl::State Recorder::state() const {
  const std::scoped_lock lock(mutex_);
  return {state_.is_on, state_.label, state_.is_on == true ? status().lost() - lost_before_ : 0};
}

void Recorder::resume(State state) {
  const std::scoped_lock lock(mutex_);
  state_ = std::move(state);
  listening_ = state_.is_on.value_or(settings_.start) || settings_.pre_roll_s > 0;
}

void Recorder::end(std::string_view /*failure*/) {
  {
    const std::scoped_lock lock(mutex_);
    commands_.emplace_back([this] {
      stream_ended_ = true;
      if (files_) note_errors_of([&] { finish_recording(); });
    });
  }
  intake_.wake();
}

void Recorder::post(std::function<std::string()> command, Done done) {
  {
    const std::scoped_lock lock(mutex_);
    if (closing_) throw Error("stream {} is stopping", stream_);
    if (commands_.size() >= kMaxWaitingCommands) {
      throw Error("stream {} has {} recording commands waiting for the disk", stream_,
                  kMaxWaitingCommands);
    }
    commands_.emplace_back([command = std::move(command), done = std::move(done)] {
      try {
        done(command(), {});
      } catch (const std::exception& error) {
        done({}, error.what());
      }
    });
  }
  intake_.wake();
}

void Recorder::stop_thread() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  intake_.wake();
  if (!thread_.valid()) return;
  if (timing_ == Timing::live && thread_.wait_for(kLongWait) != std::future_status::ready) {
    spdlog::warn("stream {}: waiting for the disk to take the rest of its recording", stream_);
  }
  std::exchange(thread_, {}).wait();
}

void Recorder::close() {
  stop_thread();
  health_.throw_if_batch_failed();
}

void Recorder::add_metrics(Metrics& metrics, const Labels& stream) const {
  const SinkStatus now = status();
  metrics.gauge("fovea_recording_active", "1 while the stream is being recorded.")
      .add(stream, now.active ? 1 : 0);
  metrics.counter("fovea_recording_frames_total", "Frames written to recordings.")
      .add(stream, now.frames);
  metrics.counter("fovea_recording_bytes_total", "Bytes of frames written to recordings.")
      .add(stream, now.bytes);
  metrics.counter("fovea_recording_frames_lost_total", "Frames that a recording lacks.")
      .add(stream.with("reason", "slow_disk"), now.lost_to_backlog)
      .add(stream.with("reason", "write_error"), now.lost_to_errors);
}

void Recorder::add_demand(const PlanInfo& plan, const FrameInfo& frame, Demand& demand) {
  if (!listening_) return;
  demanded_.push_back(&frame);
  demand.tables = demand.states = true;
  if (!settings_.frames) return;
  demand.images.set(0);
  if (settings_.digests) demand_computed_images(plan, demand);
}

void Recorder::write(const SinkFrame& frame) {
  health_.throw_if_batch_failed();
  if (std::erase(demanded_, &frame.frame) == 0) return intake_.skip();
  if (!intake_.add(frame) && status().active) health_.count_backlog_loss(settings_.path);
}

void Recorder::skip(const FrameInfo& frame, Skip why, std::string_view /*reason*/) {
  if (why != Skip::failed) return;
  std::erase(demanded_, &frame);
  intake_.skip();
}

void Recorder::write_markers(const SinkFrame& frame) {
  if (listening_) intake_.add_markers(frame);
}

bool Recorder::has_room_for_markers() { return !listening_ || intake_.has_room_for_markers(); }

void Recorder::run() {
  pthread_setname_np(pthread_self(), "fovea-record");
  if (state().is_on.value_or(settings_.start)) note_errors_of([&] { begin_with_stream(); });
  if (!files_) health_.update([](SinkStatus& status) { status.active = false; });
  while (run_commands()) {
    if (auto chunk = packing_.full() ? nullptr : intake_.take(packing_.empty())) {
      start_packing(std::move(chunk));
    } else if (!packing_.empty()) {
      finish_oldest_chunk();
    }
  }
  if (files_) note_errors_of([&] { finish_recording(); });
}

// Returns whether to go on.
bool Recorder::run_commands() {
  std::unique_lock lock(mutex_);
  while (!commands_.empty()) {
    const std::function<void()> command = std::move(commands_.front());
    commands_.pop_front();
    lock.unlock();
    command();
    lock.lock();
  }
  return !closing_;
}

void Recorder::note_errors_of(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    health_.report(error.what());
  }
}

// The file waits for the first chunk, so a stream that cannot start leaves the disk as it was.
void Recorder::begin_with_stream() {
  files_.emplace(settings_, stream_, state_.label);
  activate();
  lost_before_ -= state_.lost_frames;
}

void Recorder::activate() {
  first_wanted_ = last_written_ = std::nullopt;
  listening_ = true;
  has_announced_file_ = false;
  health_.update([this](SinkStatus& status) {
    status.active = true;
    status.path.clear();
    status.problem.clear();
    lost_before_ = status.lost();
  });
  announce_file();
}

// Its name is known only once it is open, since the one that was asked for may be taken.
void Recorder::announce_file() {
  if (files_->path().empty() || std::exchange(has_announced_file_, true)) return;
  health_.update(
      [this](SinkStatus& status) { status.path = public_text(files_->path().native()); });
  if (timing_ == Timing::live) {
    spdlog::info("stream {}: recording to '{}'", stream_, files_->path().string());
  }
}

std::string Recorder::begin(const std::string& label, double pre_roll_s) {
  if (files_ && files_->path().empty()) throw Error("stream {} is already recording", stream_);
  if (files_) {
    throw Error("stream {} is already recording to '{}'", stream_, files_->path().string());
  }
  const std::uint64_t asked_ns = now_ns();
  if (settings_.pre_roll_s == 0) intake_.begin_anew();
  drain();
  if (stream_ended_ && (pre_roll_s == 0 || pre_roll_.empty())) {
    throw Error("stream {} has ended, and there is no pre-roll", stream_);
  }
  try {
    files_.emplace(settings_, stream_, label).open();
  } catch (const std::exception&) {
    files_.reset();
    throw;
  }
  activate();
  const std::uint64_t until_ns = stream_ended_ ? pre_roll_.back().packed.end_time_ns : asked_ns;
  for (const KeptChunk& chunk : pre_roll_) {
    if (pre_roll_s > 0 && seconds_between(chunk.packed.end_time_ns, until_ns) <= pre_roll_s) {
      write_chunk(chunk);
    }
  }
  return stream_ended_ ? finish_recording() : files_->path().string();
}

// Throws Error if the recording is not whole.
std::string Recorder::finish_recording() {
  if (!files_) throw Error("stream {} is not recording", stream_);
  listening_ = settings_.pre_roll_s > 0;
  // A client may have seen a result that has yet to come here.
  stream_calls_.sync();
  drain();
  std::string problem;
  try {
    finish_files();
  } catch (const Error& error) {
    problem = error.what();
  }
  std::string path = files_->path();
  files_.reset();
  health_.update([this](SinkStatus& status) {
    status.active = false;
    if (timing_ == Timing::live) status.problem.clear();
  });
  if (const std::uint64_t lost = status().lost() - lost_before_; lost > 0) {
    throw Error("the recording{} has stopped, and lacks {} frames: {}",
                path.empty() ? "" : fmt::format(" '{}'", path), lost, health_.last_problem());
  }
  if (!problem.empty()) throw Error("the recording has stopped unfinished: {}", problem);
  return path;
}

// A file that cannot say that it ends in a hole is left cut off, and does not pass for whole.
void Recorder::finish_files() {
  const Position end = intake_.taken_until();
  if (last_written_ && last_written_->sequence != end.sequence)
    write_boundary({end.sequence + 1, end.frame_id + 1}, last_written_ns_);
  files_->finish();
}

void Recorder::write_boundary(Position position, std::uint64_t time_ns) {
  mcap::Compressor compressor;
  mcap::PackedChunk packed;
  intake_.boundary(position, time_ns).pack(compressor, mcap::Effort::normal, packed);
  files_->write(packed);
}

// Handles the frames up to now.
void Recorder::drain() {
  for (auto& chunk : intake_.take_all()) {
    if (packing_.full()) finish_oldest_chunk();
    start_packing(std::move(chunk));
  }
  while (!packing_.empty()) finish_oldest_chunk();
}

void Recorder::start_packing(std::unique_ptr<FrameChunk> chunk) {
  if (!files_ && settings_.pre_roll_s == 0) return intake_.give_back(std::move(chunk));
  const auto effort = intake_.is_filling_up() ? mcap::Effort::hurried : mcap::Effort::normal;
  try {
    packing_.post([&taken = *chunk, effort] {
      if (!taken.compressor) taken.compressor.emplace();
      taken.messages.pack(*taken.compressor, effort, taken.packed);
    });
    chunks_.push_back(std::move(chunk));
  } catch (const Error& error) {
    lose(*chunk, error);
    intake_.give_back(std::move(chunk));
  }
}

void Recorder::finish_oldest_chunk() {
  FrameChunk& chunk = *chunks_.front();
  try {
    packing_.take();
    KeptChunk kept{std::move(chunk.packed), chunk.frames, chunk.first, chunk.last, chunk.markers};
    if (files_) write_chunk(kept);
    if (settings_.pre_roll_s > 0) keep(kept);
    chunk.packed = std::move(kept.packed);
  } catch (const std::exception& error) {
    lose(chunk, error);
  }
  intake_.give_back(std::move(chunks_.front()));
  chunks_.pop_front();
}

void Recorder::lose(const FrameChunk& chunk, const std::exception& error) {
  intake_.carry(chunk.markers);
  health_.report(error.what(), files_ ? chunk.frames : 0);
}

void Recorder::keep(const KeptChunk& chunk) {
  pre_roll_bytes_ += pre_roll_.emplace_back(chunk).packed.bytes.size();
  while (pre_roll_.size() > 1) {
    const mcap::PackedChunk& oldest = pre_roll_.front().packed;
    const bool is_due =
        seconds_between(oldest.end_time_ns, chunk.packed.end_time_ns) > settings_.pre_roll_s;
    if (!is_due && pre_roll_bytes_ <= settings_.limits.buffer_bytes) break;
    if (!is_due && !std::exchange(warned_of_pre_roll_, true)) {
      spdlog::warn("stream {}: {} s of pre-roll do not fit into the buffer; raise 'buffer_mib'",
                   stream_, settings_.pre_roll_s);
    }
    pre_roll_bytes_ -= oldest.bytes.size();
    pre_roll_.pop_front();
  }
}

void Recorder::write_chunk(const KeptChunk& chunk) try {
  if (!first_wanted_) {
    first_wanted_ = chunk.first;
  } else if (!last_written_) {
    write_boundary({first_wanted_->sequence - 1, first_wanted_->frame_id},
                   chunk.packed.start_time_ns);
  }
  files_->write(chunk.packed);
  announce_file();
  last_written_ = chunk.last;
  last_written_ns_ = chunk.packed.end_time_ns;
  health_.count_written(chunk.frames, chunk.packed.bytes.size(), files_->path());
} catch (const std::exception& error) {
  announce_file();
  intake_.carry(chunk.markers);
  health_.report(error.what(), chunk.frames);
}

}  // namespace fovea::recording
