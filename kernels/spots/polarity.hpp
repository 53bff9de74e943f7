#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/core/tracker_state.hpp"
#include "kernels/spots/spots.hpp"

namespace fovea::spots {

std::string_view name_of(Polarity polarity);

// The `polarity` parameter, and what `auto` has come to. The operation owns it, and only the
// stream's thread calls it, apart from inherit().
class PolarityChoice {
 public:
  // With `least_height`, spots that are lower than that decide nothing.
  PolarityChoice(std::string_view parameter, float least_height);

  bool is_automatic() const { return is_automatic_; }
  // Those that it may ever come to.
  std::span<const Polarity> possible() const { return possible_; }
  std::optional<Polarity> decided() const { return *decided_; }
  void inherit(const PolarityChoice& older);

  // The polarity in which a frame has the clearer spots. That is kept if they are beyond doubt.
  Polarity weigh(std::span<const Blob> bright, std::span<const Blob> dark);
  // For the log, once it is decided.
  std::string_view notice() const;

  // The rest of the state is the linker's.
  void save_state(std::vector<double>& state) const;
  void load_state(StateReader& state);

 private:
  bool is_automatic_;
  float least_height_;
  std::vector<Polarity> possible_;
  std::shared_ptr<std::optional<Polarity>> decided_ = std::make_shared<std::optional<Polarity>>();
};

}  // namespace fovea::spots
