#include "daemon/sinks/clients/subscriber_list.hpp"

#include <algorithm>

namespace fovea {
namespace {

// Images a second for a subscriber that takes none: what it finds when it wakes is still fresh.
constexpr double kStalledRate = 2;

template <typename Subscriptions>
void erase_all_of(Subscriptions& subscriptions, std::uint64_t subscriber) {
  subscriptions.erase(subscriptions.lower_bound({subscriber, 0}),
                      subscriptions.lower_bound({subscriber + 1, 0}));
}

}  // namespace

void SubscriberList::join(Subscriber& subscriber) {
  const std::lock_guard lock(mutex_);
  if (!is_closed_) members_[subscriber.id()] = &subscriber;
}

void SubscriberList::close(const SharedMessage& last_info) {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (const auto& [id, member] : members_) member->on_stream_removed(stream_, last_info);
  members_.clear();
  results_.clear();
  images_.clear();
  recount();
}

void SubscriberList::leave(const Subscriber& subscriber) {
  const std::lock_guard lock(mutex_);
  erase_all_of(results_, subscriber.id());
  erase_all_of(images_, subscriber.id());
  members_.erase(subscriber.id());
  recount();
}

void SubscriberList::subscribe_results(const Subscriber& member, std::uint32_t subscription,
                                       double max_rate) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  results_[{member.id(), subscription}] = RateLimiter(max_rate);
  recount();
}

void SubscriberList::subscribe_images(const Subscriber& member, std::uint32_t subscription,
                                      ImageRequest request) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  // Subscriptions of one rate keep in step, so that they pick the same frames and share the work.
  const auto peer = std::ranges::find(images_, request.max_rate,
                                      [](const auto& entry) { return entry.second.gate.rate(); });
  const RateLimiter gate =
      peer != images_.end() ? peer->second.gate : RateLimiter(request.max_rate);
  images_[{member.id(), subscription}] = {std::move(request), next_serial_++, gate,
                                          RateLimiter(kStalledRate)};
  recount();
  if (wake_) wake_();
}

void SubscriberList::on_image_subscription(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

void SubscriberList::unsubscribe(const Subscriber& member, std::uint32_t subscription) {
  const std::lock_guard lock(mutex_);
  results_.erase({member.id(), subscription});
  images_.erase({member.id(), subscription});
  recount();
}

Delivery SubscriberList::schedule(const PlanInfo& plan, const FrameInfo& frame,
                                  Clock::time_point now) {
  Delivery delivery;
  auto& subscribers = delivery.result_subscribers;
  const std::lock_guard lock(mutex_);
  delivery.subscribed.tables = !results_.empty();
  for (auto& [key, gate] : results_) {
    const bool is_listed = !subscribers.empty() && subscribers.back() == key.first;
    const bool is_due = gate.pass(now) || !frame.markers.empty();
    if (is_due && !is_listed && key.first != frame.sender) subscribers.push_back(key.first);
  }
  if (members_.contains(frame.sender)) subscribers.push_back(frame.sender);

  for (auto& [key, subscription] : images_) {
    const std::optional<std::size_t> output = output_of(plan, key, subscription);
    if (!output) continue;
    const std::size_t index = *output;
    delivery.subscribed.tables |= subscription.request.with_result;
    if (subscription.request.form.encoding != ImageEncoding::none)
      delivery.subscribed.images.set(index);
    const bool own_frames = subscription.request.own_frames;
    if ((own_frames && frame.sender != key.first) || !is_due(key, subscription, now)) continue;
    subscription.last_due = {frame.run_id, frame.id, plan.revision};
    delivery.has_images_with_result |= subscription.request.with_result;
    delivery.images.push_back({{key.first, key.second, subscription.serial, own_frames},
                               index,
                               subscription.request.form});
  }
  return delivery;
}

Delivery SubscriberList::schedule_again(const PlanInfo& plan, const FrameInfo& frame) {
  Delivery delivery;
  const Version version{frame.run_id, frame.id, plan.revision};
  const std::lock_guard lock(mutex_);
  for (auto& [key, subscription] : images_) {
    if (subscription.request.own_frames || subscription.last_due == version) continue;
    const std::optional<std::size_t> output = output_of(plan, key, subscription);
    if (!output) continue;
    subscription.last_due = version;
    delivery.images.push_back(
        {{key.first, key.second, subscription.serial, false}, *output, subscription.request.form});
  }
  return delivery;
}

std::optional<std::size_t> SubscriberList::output_of(const PlanInfo& plan, const Key& key,
                                                     ImageSubscription& subscription) {
  const std::string& stage = subscription.request.stage;
  const auto output = std::ranges::find(plan.outputs, stage, &OutputInfo::name);
  if (output != plan.outputs.end()) return output - plan.outputs.begin();
  if (!std::exchange(subscription.is_failing, true)) {
    members_.at(key.first)->on_image_error(key.second,
                                           "a change took away the stage '" + stage + "'");
  }
  return std::nullopt;
}

void SubscriberList::send_outcome(const FrameInfo& frame,
                                  std::span<const std::uint64_t> subscribers,
                                  const SharedMessage& message) {
  const std::lock_guard lock(mutex_);
  // The sender goes first: it may be waiting in a closed loop.
  if (const auto sender = members_.find(frame.sender); sender != members_.end()) {
    sender->second->on_outcome(stream_, frame.id, message);
  }
  for (const std::uint64_t subscriber : subscribers) {
    if (subscriber == frame.sender || !wants_results(subscriber)) continue;
    members_.at(subscriber)->on_outcome(stream_, frame.id, message);
  }
}

void SubscriberList::send_markers(const FrameInfo& frame, const SharedMessage& message) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : members_) {
    if (wants_results(id)) member->on_outcome(stream_, frame.id, message);
  }
}

void SubscriberList::send_image(std::span<const Recipient> recipients, const EncodedImage& image,
                                const SharedMessage& result) {
  const std::lock_guard lock(mutex_);
  for (const Recipient& recipient : recipients) {
    ImageSubscription* subscription = find(recipient);
    if (subscription == nullptr) continue;
    subscription->is_failing = false;
    Subscriber& member = *members_.at(recipient.subscriber);
    if (!subscription->request.with_result) {
      member.on_image(recipient.subscription, image);
    } else if (result) {
      member.on_image(recipient.subscription, {image.fields, image.data, image.owner, result});
    }
  }
}

void SubscriberList::send_image_error(std::span<const Recipient> recipients,
                                      std::string_view reason) {
  const std::lock_guard lock(mutex_);
  for (const Recipient& recipient : recipients) {
    ImageSubscription* subscription = find(recipient);
    if (subscription == nullptr || std::exchange(subscription->is_failing, true)) continue;
    members_.at(recipient.subscriber)->on_image_error(recipient.subscription, reason);
  }
}

void SubscriberList::send_stream_info(const SharedMessage& message) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, member] : members_) member->on_stream_info(stream_, message);
}

bool SubscriberList::is_due(const Key& key, ImageSubscription& subscription,
                            Clock::time_point now) {
  const bool passes = subscription.gate.pass(now);
  // A newcomer does not wait for the turn of those it keeps in step with.
  if (std::exchange(subscription.is_new, false)) return true;
  if (!passes) return false;
  return !members_.at(key.first)->is_stalled(key.second) || subscription.stalled_gate.pass(now);
}

bool SubscriberList::wants_results(std::uint64_t subscriber) const {
  const auto first = results_.lower_bound({subscriber, 0});
  return first != results_.end() && first->first.first == subscriber;
}

SubscriberList::ImageSubscription* SubscriberList::find(const Recipient& recipient) {
  const auto entry = images_.find({recipient.subscriber, recipient.subscription});
  if (entry == images_.end() || entry->second.serial != recipient.serial) return nullptr;
  return &entry->second;
}

void SubscriberList::recount() { subscriptions_ = results_.size() + images_.size(); }

}  // namespace fovea
