#include "daemon/server/image_feed.hpp"

#include <fmt/core.h>

#include "daemon/service/served_stream.hpp"
#include "daemon/service/service.hpp"
#include "kernels/core/error.hpp"

namespace fovea {

ImageFeed::ImageFeed(const Service& service, std::shared_ptr<Audience> audience,
                     ImageRequest request, std::function<void()> wake)
    : service_(service), audience_(std::move(audience)), wake_(std::move(wake)) {
  audience_->join(*this);
  audience_->subscribe_images(*this, 0, std::move(request));
}

ImageFeed::~ImageFeed() { audience_->leave(*this); }

std::optional<EncodedImage> ImageFeed::take() {
  const std::lock_guard lock(mutex_);
  return pending_ ? std::optional(pending_.take()) : std::nullopt;
}

std::optional<std::string> ImageFeed::problem() const {
  if (const std::lock_guard lock(mutex_); error_) return error_;
  try {
    const auto stream = service_.find(audience_->stream());
    if (stream->audience() == audience_) return end_of_frames(*stream);
  } catch (const UsageError&) {
    // No stream has its name.
  }
  return fmt::format("stream {} was removed", audience_->stream());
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
  error_ = fmt::format("stream {}: {}", audience_->stream(), reason);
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
