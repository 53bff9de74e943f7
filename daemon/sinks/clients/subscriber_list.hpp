#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/rate_limiter.hpp"
#include "daemon/sinks/clients/subscriber.hpp"
#include "pipeline/frame.hpp"

namespace fovea {

// Who gets what of one frame.
struct Delivery {
  std::vector<std::uint64_t> result_subscribers;  // Each once.
  std::vector<ImageOrder> images;
  bool has_images_with_result = false;
  Demand::Subscribed subscribed;  // Whether or not anyone is due this frame.

  bool needs_result() const { return !result_subscribers.empty() || has_images_with_result; }
};

// Who is watching one stream, and what they are due. Thread-safe, and never waits for a device. It
// stays when a change starts its stream afresh, so subscriptions do too.
class SubscriberList final : public ImageReceiver {
 public:
  explicit SubscriberList(std::string stream) : stream_(std::move(stream)) {}

  // A member hears of the stream's changes and of the frames that it pushes, and may subscribe.
  void join(Subscriber& subscriber);
  // Ends its subscriptions. Once this returns, the subscriber is not called again.
  void leave(const Subscriber& subscriber);

  // Tells every member that the stream was removed, and ends all memberships for good.
  void close(const SharedMessage& last_info);
  bool is_closed() const { return is_closed_; }
  const std::string& stream() const { return stream_; }

  // `subscription` is not in use by this member. Once closed, these two do nothing.
  void subscribe_results(const Subscriber& member, std::uint32_t subscription, double max_rate);
  // The same. `request.stage` is the name of an output.
  void subscribe_images(const Subscriber& member, std::uint32_t subscription, ImageRequest request);
  // Once this returns, nothing more is delivered for that subscription.
  void unsubscribe(const Subscriber& member, std::uint32_t subscription);
  std::size_t subscriptions() const { return subscriptions_; }

  // Decides, as a frame starts, whose turn it is.
  Delivery schedule(const PlanInfo& plan, const FrameInfo& frame, Clock::time_point now);
  // For a stream that stands still: the subscribers of images who lack that frame at that revision.
  Delivery schedule_again(const PlanInfo& plan, const FrameInfo& frame);
  // `wake` follows each new subscription to images, under this list's lock. It may be empty.
  void on_image_subscription(std::function<void()> wake);

  // To the frame's sender, and to those of `subscribers` that still subscribe; to nobody twice.
  void send_outcome(const FrameInfo& frame, std::span<const std::uint64_t> subscribers,
                    const SharedMessage& message);
  // To all who subscribe to results.
  void send_markers(const FrameInfo& frame, const SharedMessage& message);
  void send_image(std::span<const Recipient> recipients, const EncodedImage& image,
                  const SharedMessage& result) override;
  void send_image_error(std::span<const Recipient> recipients, std::string_view reason) override;
  void send_stream_info(const SharedMessage& message);

 private:
  using Key = std::pair<std::uint64_t, std::uint32_t>;  // Subscriber and subscription.

  using Version = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;  // Run, frame, revision.

  struct ImageSubscription {
    ImageRequest request;
    std::uint64_t serial = 0;
    RateLimiter gate;
    RateLimiter stalled_gate;
    bool is_new = true;
    bool is_failing = false;
    std::optional<Version> last_due;
  };

  // None, and the subscriber is told, if the plan lacks it.
  std::optional<std::size_t> output_of(const PlanInfo& plan, const Key& key,
                                       ImageSubscription& subscription);
  bool is_due(const Key& key, ImageSubscription& subscription, Clock::time_point now);
  bool wants_results(std::uint64_t subscriber) const;
  ImageSubscription* find(const Recipient& recipient);
  void recount();

  const std::string stream_;
  std::mutex mutex_;
  std::map<std::uint64_t, Subscriber*> members_;
  std::map<Key, RateLimiter> results_;
  std::map<Key, ImageSubscription> images_;
  std::function<void()> wake_;
  std::uint64_t next_serial_ = 0;
  std::atomic<std::size_t> subscriptions_ = 0;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace fovea
