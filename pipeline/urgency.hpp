#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace fovea {

// How a stream's thread waits. Waking a thread takes as long as a small frame's whole work.
enum class Waiting : std::uint8_t {
  brief_spin,  // Sleeps until a frame is on its way, and spins for a short while at most.
  spin,        // Never sleeps while frames flow, and so takes a whole core.
  sleep,       // Never spins.
};

// Whose blocks of threads a CUDA device starts first. It never interrupts one that has started.
enum class Priority : std::uint8_t { normal, low, high };

// As a config spells them.
inline constexpr std::array kWaitingNames{"brief", "spin", "sleep"};
inline constexpr std::array kPriorityNames{"normal", "low", "high"};

// What a stream may take from others to have its results sooner.
struct Urgency {
  Priority priority = Priority::normal;
  Waiting waiting = Waiting::brief_spin;

  bool operator==(const Urgency&) const = default;
};

// Asks `ready` until it agrees or the time is up. Returns its last answer.
template <typename Ready>
bool spin_until(std::chrono::microseconds longest, Ready ready) {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  while (!ready()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
  return true;
}

// Even a spinning stream rests once its source or its device has been silent for this long.
constexpr std::chrono::microseconds kLongestSpin = std::chrono::milliseconds(250);

constexpr std::chrono::microseconds spin_for_device(Waiting waiting) {
  constexpr std::chrono::microseconds kSmallFrame{500};
  if (waiting == Waiting::sleep) return {};
  return waiting == Waiting::spin ? kLongestSpin : kSmallFrame;
}

}  // namespace fovea
