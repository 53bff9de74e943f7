#include "kernels/spots/polarity.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace fovea::spots {
namespace {

// Halos, and the gaps in a crowd, are spots of the other polarity, but they fit the profile worse.
// So a polarity wins if its spots are this many times as exact.
constexpr double kClearLead = 1.45;
// Otherwise the higher and larger spots win, and dark ones must do so by this factor.
constexpr double kBrightAdvantage = 1.2;
// A spot's certainty is its squared excess over the threshold. For their sum to reach this, one
// spot needs 1.5 times the threshold, which noise does not reach.
constexpr double kLeastCertainty = 0.25;
// A codec's blocks come in both polarities, and single photons are smaller than this radius. Spots
// that may be either need this certainty on average.
constexpr double kPhotonRadius = 1.4;
constexpr double kLeastMeanCertainty = 4;
constexpr double kLeastError = 1e-6;
// Sums are of whole multiples of this share of the largest term, so their order does not matter.
constexpr double kSteps = 1 << 20;

// A state begins with its layout, and this one is followed by the polarity. The layouts before it
// were the linker's own, from when spots were bright by default.
constexpr int kLayoutWithPolarity = 100;
enum SavedPolarity : std::uint8_t { kUndecided, kBright, kDark };

template <typename Term>
double sum_over_spots(std::span<const Blob> blobs, const Term& term) {
  double largest = 0;
  for (const Blob& blob : blobs) largest = std::max(largest, term(blob));
  if (largest == 0) return 0;
  double steps = 0;
  for (const Blob& blob : blobs) steps += std::floor(term(blob) / largest * kSteps);
  return steps / kSteps * largest;
}

double exactness_of(std::span<const Blob> blobs) {
  return sum_over_spots(blobs, [](const Blob& blob) { return 1 / (blob.error + kLeastError); });
}

double weight_of(std::span<const Blob> blobs) {
  return sum_over_spots(blobs, [](const Blob& blob) {
    return static_cast<double>(blob.height) * blob.height * blob.radius;
  });
}

}  // namespace

std::string_view name_of(Polarity polarity) {
  return polarity == Polarity::dark ? "dark" : "bright";
}

PolarityChoice::PolarityChoice(std::string_view parameter, float least_height)
    : is_automatic_(parameter == "auto"), least_height_(least_height) {
  for (const Polarity polarity : {Polarity::bright, Polarity::dark}) {
    if (is_automatic_ || parameter == name_of(polarity)) possible_.push_back(polarity);
  }
  if (!is_automatic_) *decided_ = possible_.front();
}

void PolarityChoice::inherit(const PolarityChoice& older) {
  if (is_automatic_ && older.is_automatic_) decided_ = older.decided_;
}

Polarity PolarityChoice::weigh(std::span<const Blob> bright, std::span<const Blob> dark) {
  const double bright_exactness = exactness_of(bright);
  const double dark_exactness = exactness_of(dark);
  const bool is_clear = std::max(bright_exactness, dark_exactness) >
                        kClearLead * std::min(bright_exactness, dark_exactness);
  const bool is_dark = is_clear ? dark_exactness > bright_exactness
                                : weight_of(dark) > kBrightAdvantage * weight_of(bright);
  const Polarity polarity = is_dark ? Polarity::dark : Polarity::bright;

  const std::span<const Blob> spots = is_dark ? dark : bright;
  const auto count = static_cast<double>(spots.size());
  const double certainty = sum_over_spots(spots, [&](const Blob& blob) {
    return blob.height >= least_height_ ? double{square(blob.strength - 1)} : 0;
  });
  const double radii = sum_over_spots(spots, [](const Blob& blob) { return double{blob.radius}; });
  const bool may_be_noise = !is_clear || radii < kPhotonRadius * count;
  if (certainty >= (may_be_noise ? kLeastMeanCertainty * count : 0) + kLeastCertainty)
    *decided_ = polarity;
  return polarity;
}

std::string_view PolarityChoice::notice() const {
  return decided() == Polarity::dark
             ? "chose polarity=dark: the spots are darker than their surroundings"
             : "chose polarity=bright: the spots are brighter than their surroundings";
}

void PolarityChoice::save_state(std::vector<double>& state) const {
  state.push_back(kLayoutWithPolarity);
  if (!decided()) return state.push_back(kUndecided);
  state.push_back(decided() == Polarity::dark ? kDark : kBright);
}

void PolarityChoice::load_state(StateReader& state) {
  int saved = kBright;
  if (StateReader rest = state; rest.take<int>(1, kLayoutWithPolarity) == kLayoutWithPolarity) {
    saved = rest.take<int>(kUndecided, kDark);
    state = rest;
  }
  if (!is_automatic_) return;
  decided_->reset();
  if (saved != kUndecided) *decided_ = saved == kDark ? Polarity::dark : Polarity::bright;
}

}  // namespace fovea::spots
