#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "daemon/service/audience.hpp"
#include "daemon/service/image_encoding.hpp"
#include "daemon/service/pixel_pool.hpp"

namespace fovea {

class TaskPool;

// Turns one stream's outputs into the images that were ordered, each distinct one once. Scaling and
// compression happen on the pool's threads, where a newer frame replaces one that is still waiting.
// The pool must be stopped before this is destroyed.
class ImageEncoder {
 public:
  ImageEncoder(std::string stream, Audience& audience, TaskPool& pool)
      : stream_(std::move(stream)), audience_(audience), pool_(pool) {}

  // For the stream's thread. It copies each output that was ordered, once.
  void fill(std::span<const ImageOrder> orders, const FrameResult& result);

  // Any thread may call these.
  void trim_memory() { pixels_.trim(); }
  std::uint64_t count(ImageEncoding encoding) const {
    return encoding == ImageEncoding::jpeg ? jpeg_count_ : raw_count_;
  }

 private:
  using Key = std::pair<std::size_t, ImageTarget>;  // The output's index, and what to make of it.

  struct Job {
    CapturedImage image;
    std::vector<Recipient> recipients;  // Sorted.
  };

  CapturedImage capture(const FrameResult& result, std::size_t output);
  void enqueue(const Key& key, Job job);
  void run_waiting(const Key& key);
  void run(const Job& job, const ImageTarget& target);

  const std::string stream_;
  Audience& audience_;
  TaskPool& pool_;
  PixelPool pixels_;
  std::atomic<std::uint64_t> jpeg_count_ = 0;
  std::atomic<std::uint64_t> raw_count_ = 0;

  std::mutex mutex_;
  // A key is present while the pool has a task for it. One task at a time keeps images in order.
  std::map<Key, std::optional<Job>> waiting_;
};

}  // namespace fovea
