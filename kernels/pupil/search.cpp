#include "kernels/pupil/search.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <utility>

namespace fovea::pupil {
namespace {

using dialect::Proposal;

// These are logs of odds. Proposals are refined down to kLeastScore, and to kScoreRange below the
// best one. A pupil needs kLeastEvidence from both networks together, and below kWeakScore the
// refiner must be sure of it.
constexpr float kLeastScore = -7;
constexpr float kWeakScore = -3;
constexpr float kScoreRange = 4;
constexpr float kLeastEvidence = -1;
constexpr float kRivalScore = -3;
// Only a clear eye has this much evidence, and it has this much more than a plain dark spot.
constexpr float kClearEyeEvidence = 20;
constexpr float kClearEyeLead = 8;
// Either overrules the memory of the place and the size; the second only in an open eye.
constexpr float kSureAccuracy = 1.5F;
constexpr float kSurePresence = 4;
constexpr float kOpenShare = 0.85F;

constexpr float kFarthestMove = 4;  // In radii, for the same pupil after a blink.
// For this many frames, a rival in its old place shows that the scene is the same.
constexpr int kLongestBlink = 60;
constexpr float kLargestResize = 1.2F;
constexpr double kLeastCorrelation = 0.6;

float distance(const Crop& one, const Crop& other) {
  return std::hypot(one.x - other.x, one.y - other.y);
}

bool shows_same_scene(const Detections& one, const Detections& other) {
  const auto covariance = [](const auto& first, const auto& second) {
    double products = 0;
    for (std::size_t i = 0; i < std::size(first); ++i) products += 1.0 * first[i] * second[i];
    const auto sum = [](const auto& all) {
      return std::accumulate(std::begin(all), std::end(all), 0.0);
    };
    return products - sum(first) * sum(second) / std::size(first);
  };
  return covariance(one.thumbnail, other.thumbnail) >
         kLeastCorrelation * std::sqrt(covariance(one.thumbnail, one.thumbnail) *
                                       covariance(other.thumbnail, other.thumbnail));
}

bool is_plainly_open(const Candidate& candidate) {
  return candidate.presence >= kSurePresence && candidate.visible >= kOpenShare;
}

bool is_credible(const Candidate& candidate, float score, const Settings& settings) {
  // Inverted, a closed eye's lids and reflections look somewhat like a pupil.
  if (candidate.inverted != 0 && settings.polarity == Polarity::automatic) {
    return is_plainly_open(candidate) && candidate.accuracy >= kSureAccuracy;
  }
  return score >= kWeakScore || is_plainly_open(candidate);
}

// How a candidate stands to the remembered pupil, from the worst to the best.
enum class Standing : std::uint8_t { refused, unrelated, remembered };

Standing standing_of(const Candidate& candidate, const History& history, bool is_cut) {
  if (!history.memory) return Standing::unrelated;
  const Memory& memory = *history.memory;
  const Crop circle = candidate.crop();
  const float moved = distance(circle, memory.pupil);
  const auto is_rival = [&](const Proposal& rival) {
    if (is_cut) return memory.age < kLongestBlink && is_same_circle(circle, rival.crop);
    // After a blink's time the head may have moved, and only the rival's own place is barred.
    const float reach =
        memory.age < kLongestBlink ? moved : std::min(moved, kFarthestMove * circle.radius);
    return rival.score >= kRivalScore && distance(circle, rival.crop) < reach;
  };
  if (std::ranges::any_of(history.view.proposals, is_rival)) return Standing::refused;
  if (is_cut) return Standing::unrelated;
  // Pupils change size slowly. What a nearly closed eye shows instead is mostly a part of the iris.
  const bool may_differ = memory.age >= kLongestBlink || candidate.accuracy >= kSureAccuracy ||
                          is_plainly_open(candidate);
  const float ratio = circle.radius / memory.pupil.radius;
  if (std::max(ratio, 1 / ratio) > kLargestResize && !may_differ) return Standing::refused;
  if (moved <= kFarthestMove * memory.pupil.radius && candidate.bright == memory.bright) {
    return Standing::remembered;
  }
  return may_differ ? Standing::unrelated : Standing::refused;
}

// Leaves the proposals that are something else, such as the other eye.
Detections rivals_of(const Crop& pupil, Detections detections) {
  for (Proposal& proposal : detections.proposals) {
    if (distance(proposal.crop, pupil) <= kFarthestMove * pupil.radius) {
      proposal = {{}, NO_SCORE};
    }
  }
  return detections;
}

using Rank = std::pair<Standing, float>;  // With the evidence from both networks.

// Whether an eye shows that `other` is no pupil, even if that was followed, as a mole may be until
// the eye opens. A pupil under a lid has little evidence too, so `other` must be in full sight.
bool exposes(const Rank& eye, const Candidate& other, const Rank& other_rank) {
  return eye.second >= std::max(kClearEyeEvidence, other_rank.second + kClearEyeLead) &&
         other.visible >= kOpenShare;
}

// The best candidate so far: the remembered pupil if it is among them, and else the likeliest.
class Choice {
 public:
  Choice(const History& history, bool is_cut) : history_(history), is_cut_(is_cut) {}

  const std::optional<Candidate>& best() const { return best_; }
  bool is_remembered() const { return rank_.first == Standing::remembered; }

  // `score` is the detector's.
  void consider(const std::optional<Candidate>& candidate, float score) {
    if (!candidate) return;
    const Rank rank{standing_of(*candidate, history_, is_cut_),
                    candidate->presence + candidate->accuracy + score};
    if (rank.first == Standing::refused || rank.second < kLeastEvidence) return;
    if (best_ && exposes(rank_, *candidate, rank)) return;
    if (best_ && rank <= rank_ && !exposes(rank, *best_, rank_)) return;
    best_ = candidate;
    rank_ = rank;
  }

  void consider(const Detections& detections, Networks& networks, const Settings& settings) {
    for (const Proposal& proposal : detections.proposals) {
      const bool is_settled = best_ && (is_remembered() || !history_.memory);
      if (proposal.score < kLeastScore ||
          (is_settled && proposal.score < detections.proposals[0].score - kScoreRange)) {
        break;
      }
      const std::optional<Candidate> candidate = estimate(networks, proposal.crop, settings);
      if (candidate && is_credible(*candidate, proposal.score, settings)) {
        consider(candidate, proposal.score);
      }
    }
  }

 private:
  const History& history_;
  bool is_cut_;
  std::optional<Candidate> best_;
  Rank rank_;
};

float score_of(const Crop& circle, const Detections& detections) {
  const auto is_same = [&](const Proposal& one) { return is_same_circle(circle, one.crop); };
  const Proposal* match = std::ranges::find_if(detections.proposals, is_same);
  return std::max(match != std::end(detections.proposals) ? match->score : NO_SCORE, kWeakScore);
}

// The networks know dark pupils best, so a bright one may be clearer in the inverted frame.
bool is_worth_inverting(const Choice& choice, const Settings& settings, const History& history) {
  const std::optional<Memory>& memory = history.memory;
  const bool is_blinking = memory && memory->bright == 0 && memory->age < kLongestBlink;
  const bool is_sure = choice.best() && choice.best()->accuracy >= kSureAccuracy;
  return settings.polarity != Polarity::dark && !is_blinking && !is_sure;
}

}  // namespace

std::optional<Candidate> search(Networks& networks, const Settings& settings,
                                const std::optional<Candidate>& nearby, History& history) {
  Detections detections = networks.detect(false);
  const bool is_cut = !shows_same_scene(detections, history.view);
  Choice choice(history, is_cut);
  choice.consider(detections, networks, settings);
  if (nearby && !is_cut) choice.consider(nearby, score_of(nearby->crop(), detections));
  if (is_worth_inverting(choice, settings, history)) {
    const Detections inverted = networks.detect(true);
    choice.consider(inverted, networks, settings);
    if (choice.best() && choice.best()->inverted != 0)
      std::ranges::copy(inverted.proposals, detections.proposals);
  }

  const std::optional<Candidate>& best = choice.best();
  if (!best) return std::nullopt;
  if (!choice.is_remembered()) history.memory.reset();
  history.view = rivals_of(best->crop(), detections);
  return best;
}

}  // namespace fovea::pupil
