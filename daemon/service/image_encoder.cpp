#include "daemon/service/image_encoder.hpp"

#include <algorithm>
#include <exception>
#include <iterator>
#include <new>

#include "daemon/service/task_pool.hpp"

namespace fovea {

void ImageEncoder::fill(std::span<const ImageOrder> orders, const FrameResult& result) {
  std::map<Key, std::vector<Recipient>> groups;
  for (const ImageOrder& order : orders) {
    const auto target = ImageTarget::fit(result.images[order.output].spec, order.form);
    groups[{order.output, target}].push_back(order.recipient);
  }

  std::map<std::size_t, CapturedImage> copies;
  for (const auto& [key, recipients] : groups) {
    const auto& [output, target] = key;
    try {
      if (!copies.contains(output)) copies[output] = capture(result, output);
    } catch (const std::bad_alloc&) {
      // The frame's result has gone out, so the frame itself must not fail.
      audience_.send_image_error(recipients, "there is no memory for a copy of the image");
      continue;
    }
    Job job{copies[output], recipients};
    if (target.is_verbatim(result.images[output].spec)) {
      run(job, target);
    } else {
      enqueue(key, std::move(job));
    }
  }
}

CapturedImage ImageEncoder::capture(const FrameResult& result, std::size_t output) {
  return {.stream = stream_,
          .stage = result.plan.outputs[output].name,
          .frame_id = result.frame.id,
          .capture_time_ns = result.frame.capture_time_ns,
          .revision = result.plan.revision,
          .to_source = result.plan.outputs[output].to_source,
          .pixels = pixels_.copy(result.images[output])};
}

void ImageEncoder::enqueue(const Key& key, Job job) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = waiting_.try_emplace(key);
  if (auto& older = entry->second) {
    // Whoever was due the older frame gets this one instead, rather than losing a turn.
    std::vector<Recipient> both;
    std::ranges::set_union(older->recipients, job.recipients, std::back_inserter(both));
    job.recipients = std::move(both);
  }
  entry->second = std::move(job);
  if (is_new) pool_.post([this, key] { run_waiting(key); });
}

void ImageEncoder::run_waiting(const Key& key) {
  std::unique_lock lock(mutex_);
  const auto entry = waiting_.find(key);
  const auto job = std::exchange(entry->second, std::nullopt);
  lock.unlock();
  if (job) run(*job, key.second);
  lock.lock();
  if (entry->second) {
    // To the back of the pool's queue, so that a busy image cannot starve the others.
    pool_.post([this, key] { run_waiting(key); });
  } else {
    waiting_.erase(entry);
  }
}

void ImageEncoder::run(const Job& job, const ImageTarget& target) {
  try {
    const EncodedImage encoded = encode_image(job.image, target);
    ++(target.encoding == ImageEncoding::jpeg ? jpeg_count_ : raw_count_);
    audience_.send_image(job.recipients, encoded);
  } catch (const std::exception& error) {
    audience_.send_image_error(job.recipients, error.what());
  }
}

}  // namespace fovea
