#include "pipeline/frame_runner.hpp"

#include <pthread.h>

#include <utility>

#include "pipeline/slot_pool.hpp"

namespace fovea {
namespace {

// A source that fills a slot within this time is worth waiting for without sleep.
constexpr std::chrono::microseconds kQuickFill{300};

}  // namespace

FrameRunner::FrameRunner(const StreamOptions& options, Device& device, int lanes,
                         StreamListener& listener)
    : when_full_(options.when_full),
      queue_frames_(options.queue_frames),
      waiting_mode_(options.urgency.waiting),
      listener_(listener),
      lanes_(lanes) {
  for (int lane = 0; lane < lanes; ++lane) {
    lanes_[lane].work.lane = lane;
    lanes_[lane].work.queue = device.make_queue(options.urgency);
  }
  thread_ = std::thread([this] { run(); });
  constexpr std::size_t kLongestThreadName = 15;
  pthread_setname_np(thread_.native_handle(), options.name.substr(0, kLongestThreadName).c_str());
}

FrameRunner::~FrameRunner() { stop(); }

void FrameRunner::expect_frame() {
  if (waiting_mode_ != Waiting::brief_spin) return;
  std::unique_lock lock(mutex_);
  fill_start_ns_ = now_ns();
  if (!fills_quickly_ || !waiting_.empty() || !in_flight_.empty()) return;
  expecting_ = true;
  lock.unlock();
  has_work_.notify_one();
}

void FrameRunner::submit(Job job) {
  const FrameInfo& frame = job.frame.info();
  std::unique_lock lock(mutex_);
  expecting_ = false;
  fills_quickly_ =
      !frame.blank && std::chrono::nanoseconds(frame.ready_time_ns - fill_start_ns_) < kQuickFill;
  const std::uint64_t ticket = counters_.submitted++;
  if (stopping_) {
    lock.unlock();
    drop(std::move(job), DropReason::stopped);
    return;
  }
  // Waking the thread would double what a stream costs while nobody watches.
  if (frame.blank && waiting_.empty() && in_flight_.empty()) {
    ++counters_.published;
    return;
  }
  // When frames wait instead, the number of slots bounds the queue.
  Job oldest;
  if (when_full_ == WhenFull::drop_oldest && waiting_.size() >= queue_frames_) {
    oldest = take_waiting().job;
  }
  waiting_.push_back({std::move(job), ticket});
  called_ = true;
  lock.unlock();
  has_work_.notify_one();
  if (oldest.frame) drop(std::move(oldest), DropReason::queue_full);
}

void FrameRunner::drain() {
  std::unique_lock lock(mutex_);
  const std::uint64_t next_ticket = counters_.submitted;
  frame_ended_.wait(lock, [&] {
    return (in_flight_.empty() || in_flight_.front() >= next_ticket) &&
           (waiting_.empty() || waiting_.front().ticket >= next_ticket);
  });
}

void FrameRunner::stop() {
  std::vector<Queued> abandoned;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    called_ = true;
    abandoned.swap(waiting_);
  }
  has_work_.notify_one();
  std::call_once(joined_, [&] { thread_.join(); });
  for (Queued& waiting : abandoned) drop(std::move(waiting.job), DropReason::stopped);
}

StreamCounters FrameRunner::counters() const {
  const std::scoped_lock lock(mutex_);
  return counters_;
}

FrameRunner::Queued FrameRunner::take_waiting() {
  Queued first = std::move(waiting_.front());
  waiting_.erase(waiting_.begin());
  called_ = !waiting_.empty();
  return first;
}

void FrameRunner::drop(Job job, DropReason reason) {
  if (!job.frame.info().blank) listener_.on_dropped(job.frame.info(), reason);
  job = {};
  const std::scoped_lock lock(mutex_);
  ++(reason == DropReason::queue_full ? counters_.dropped_queue_full : counters_.dropped_stopped);
  frame_ended_.notify_all();
}

void FrameRunner::run() {
  while (true) {
    // A finished frame is published before another starts, since starting one may take a while.
    const bool may_start = in_flight_.size() < lanes_.size() && !oldest_is_done();
    std::unique_lock lock(mutex_);
    wait_for_work(lock);

    if (may_start && !waiting_.empty()) {
      Lane& lane = lanes_[(oldest_lane_ + in_flight_.size()) % lanes_.size()];
      Queued next = take_waiting();
      in_flight_.push_back(next.ticket);
      lock.unlock();
      lane.job = std::move(next.job);
      start(lane);
    } else if (!in_flight_.empty()) {
      lock.unlock();
      const bool published = finish(lanes_[oldest_lane_]);
      lock.lock();
      ++(published ? counters_.published : counters_.failed);
      in_flight_.erase(in_flight_.begin());
      // A stream that keeps up stays on one lane, whose buffers stay in the device's cache.
      if (!in_flight_.empty()) oldest_lane_ = (oldest_lane_ + 1) % lanes_.size();
      frame_ended_.notify_all();
    } else {
      return;
    }
  }
}

void FrameRunner::wait_for_work(std::unique_lock<std::mutex>& lock) {
  const auto has_work = [&] { return stopping_ || !waiting_.empty() || !in_flight_.empty(); };
  // Blocking on the mutex would be a sleep too, so this also outlasts the source's hold on it.
  const auto spin = [&](std::chrono::microseconds longest) {
    lock.unlock();
    const bool locked = spin_until(longest, [&] {
      // The source may be waiting for this very core.
      if (!called_) std::this_thread::yield();
      return called_ && lock.try_lock();
    });
    if (!locked) lock.lock();
  };
  if (waiting_mode_ == Waiting::spin && !has_work()) spin(kLongestSpin);
  while (!has_work()) {
    if (std::exchange(expecting_, false)) {
      spin(kQuickFill);
    } else {
      has_work_.wait(lock);
    }
  }
}

bool FrameRunner::oldest_is_done() {
  if (in_flight_.empty()) return false;
  const Lane& lane = lanes_[oldest_lane_];
  return lane.job.frame.info().blank || !lane.failure.empty() || lane.work.queue->done();
}

void FrameRunner::start(Lane& lane) {
  lane.failure.clear();
  const FrameInfo& frame = lane.job.frame.info();
  if (frame.blank) return;
  try {
    lane.work.slot = &lane.job.frame.slot().pixels;
    lane.work.states_to_load = frame.states;
    lane.work.demand = listener_.demand(*lane.job.info, frame);
    lane.job.plan->start(lane.work);
  } catch (const std::exception& error) {
    lane.failure = error.what();
  }
}

// Returns whether the frame ended well.
bool FrameRunner::finish(Lane& lane) {
  const Job job = std::move(lane.job);
  const FrameInfo& frame = job.frame.info();
  if (frame.blank) return true;
  try {
    if (lane.failure.empty()) {
      job.plan->finish(lane.work);
      listener_.on_result({frame, *job.info, lane.work.demand, lane.work.findings,
                           std::span(lane.work.images).first(job.info->outputs.size()),
                           std::span(lane.work.states).first(lane.work.saved_states)});
      return true;
    }
    // What was enqueued before the failure may still be reading the slot.
    lane.work.queue->finish();
  } catch (const std::exception& error) {
    if (lane.failure.empty()) lane.failure = error.what();
  }
  listener_.on_failed(frame, lane.failure);
  return false;
}

}  // namespace fovea
