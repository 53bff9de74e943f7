#include "daemon/server/image_feed.hpp"

#include <fmt/core.h>

#include "daemon/service/served_stream.hpp"

namespace fovea {

ImageFeed::ImageFeed(ServedStream& stream, ImageRequest request, std::function<void()> wake)
    : stream_(stream), wake_(std::move(wake)) {
  stream_.audience().join(*this);
  stream_.audience().subscribe_images(*this, 0, std::move(request));
}

ImageFeed::~ImageFeed() { stream_.audience().leave(*this); }

std::optional<EncodedImage> ImageFeed::take() {
  const std::lock_guard lock(mutex_);
  return pending_ ? std::optional(pending_.take()) : std::nullopt;
}

std::optional<std::string> ImageFeed::problem() const {
  const std::lock_guard lock(mutex_);
  return error_ ? error_ : end_of_frames(stream_);
}

void ImageFeed::on_stream_info(const std::string& /*stream*/, const SharedMessage& /*message*/) {
  wake_();
}

void ImageFeed::on_image(std::uint32_t /*subscription*/, const EncodedImage& image) {
  const std::lock_guard lock(mutex_);
  if (!pending_) wake_();
  pending_.put(image);
}

void ImageFeed::on_image_error(std::uint32_t /*subscription*/, std::string_view reason) {
  const std::lock_guard lock(mutex_);
  error_ = fmt::format("stream {}: {}", stream_.name(), reason);
  wake_();
}

bool ImageFeed::is_stalled(std::uint32_t /*subscription*/) const {
  const std::lock_guard lock(mutex_);
  return pending_.is_stalled();
}

std::optional<std::string> end_of_frames(const ServedStream& stream) {
  const v1::StreamState state = stream.monitor().status().state;
  if (state == v1::STREAM_STATE_FAILED) return stream.monitor().problem();
  if (state == v1::STREAM_STATE_ENDED) return fmt::format("stream {} has ended", stream.name());
  return std::nullopt;
}

}  // namespace fovea
