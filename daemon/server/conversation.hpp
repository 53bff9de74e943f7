#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string_view>

#include "daemon/server/incoming.hpp"
#include "daemon/server/outbox.hpp"
#include "daemon/server/site.hpp"

namespace fovea {

class Audience;

// The fovea.v1 protocol with one client, without the socket. One network thread calls it, and it
// never waits for a device. Its outbox starts with the Hello.
class Conversation {
 public:
  static constexpr std::size_t kMaxSubscriptions = 256;
  static constexpr int kDefaultWindow = 2;
  static constexpr int kMaxWindow = 64;

  // `wake` is the outbox's.
  Conversation(Site& site, std::function<void()> wake, Role role);
  ~Conversation();
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;

  Outbox& outbox() { return *outbox_; }

  Role role() const { return role_; }
  void set_role(Role role) { role_ = role; }

  // One binary message. A pushed frame holds on to `owner` for as long as it needs `bytes`.
  void receive(std::string_view bytes, std::shared_ptr<const void> owner);
  void refuse(std::uint32_t request_id, std::string_view reason);
  // Whether the thread should stay awake, for the answer to a pushed frame or for the next frame.
  bool wants_polling() const { return std::chrono::steady_clock::now() < poll_until_; }

 private:
  struct Subscription {
    std::shared_ptr<Audience> audience;
    bool is_for_results = false;

    bool operator==(const Subscription&) const = default;
  };

  void require_control(std::string_view action) const;
  void carry_out(const Incoming& incoming, std::shared_ptr<const void> owner);
  void subscribe(const v1::SubscribeResults& request);
  void subscribe(const v1::SubscribeImages& request);
  void replace(std::uint32_t id, Subscription subscription);
  void unsubscribe(std::uint32_t id);
  void end(std::uint32_t id, const Subscription& subscription);
  void forget_removed_streams();
  void set_params(std::uint32_t request_id, const v1::SetParams& request);
  void set_stages(std::uint32_t request_id, const v1::SetStages& request);
  void start_recording(std::uint32_t request_id, const v1::StartRecording& request);
  void push(const v1::Image& image, std::string_view data, std::shared_ptr<const void> owner);

  Site& site_;
  Role role_;
  // Shared with parameter changes, which may end after the client has left.
  std::shared_ptr<Outbox> outbox_;
  std::map<std::uint32_t, Subscription> subscriptions_;
  std::set<std::string, std::less<>> pushed_to_;
  std::chrono::steady_clock::time_point poll_until_;
};

}  // namespace fovea
