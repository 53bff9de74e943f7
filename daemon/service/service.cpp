#include "daemon/service/service.hpp"

#include <algorithm>
#include <condition_variable>
#include <random>

#include "daemon/service/served_stream.hpp"
#include "kernels/core/error.hpp"

namespace fovea {
namespace {

constexpr std::chrono::seconds kTickPeriod{1};
constexpr int kMaxEncoderThreads = 8;

std::string new_session_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

// Half of the cores at most: previews must not crowd out the streams.
int encoder_threads() {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores / 2, 1, kMaxEncoderThreads);
}

// As long as the stream's own thread spins for its device. On the CPU the stages need every core.
std::chrono::microseconds answer_spin_for(const ServedStream& stream, Waiting waiting) {
  v1::StreamInfo info;
  stream.describe(info);
  return spin_for_device(info.device() == "cpu" ? Waiting::sleep : waiting);
}

}  // namespace

Service::Service(std::vector<StreamSettings> streams, DeviceSet& devices)
    : session_id_(new_session_id()), encoders_("fovea-encoder", encoder_threads()) {
  for (StreamSettings& settings : streams) {
    const Waiting waiting = settings.urgency.waiting;
    streams_.push_back(std::make_unique<ServedStream>(std::move(settings), devices, encoders_));
    answer_spins_[streams_.back().get()] = answer_spin_for(*streams_.back(), waiting);
  }
  ticker_ = std::jthread([this](const std::stop_token& stop) { tick_until(stop); });
}

Service::~Service() { stop(); }

void Service::stop() {
  ticker_ = {};
  for (const auto& stream : streams_) stream->request_stop();
  for (const auto& stream : streams_) stream->stop();
  encoders_.stop();
}

ServedStream& Service::find(std::string_view name) const {
  const auto found = std::ranges::find(streams_, name, &ServedStream::name);
  if (found != streams_.end()) return **found;
  std::vector<std::string> names;
  names.reserve(streams_.size());
  for (const auto& stream : streams_) names.push_back(stream->name());
  throw UsageError("{}", unknown_name_message("stream", name, names));
}

std::vector<std::string> Service::problems() const {
  std::vector<std::string> problems;
  for (const auto& stream : streams_) {
    if (auto problem = stream->problem()) problems.push_back(std::move(*problem));
  }
  return problems;
}

void Service::tick_until(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    for (const auto& stream : streams_) stream->tick();
    sleeper.wait_for(lock, stop, kTickPeriod, [] { return false; });
  }
}

}  // namespace fovea
