// Finds the pupil anywhere in a frame.
#pragma once

#include <optional>

#include "kernels/pupil/candidate.hpp"

namespace fovea::pupil {

// A pupil that was seen for several frames, so that a search does not leave it for another eye.
struct Memory {
  Crop pupil{};
  int bright = 0;
  int age = 0;  // Frames since it was last seen.
};

// What a search knows of earlier frames.
struct History {
  std::optional<Memory> memory;
  Detections view{};  // From the last search that found a pupil, without that pupil's proposals.
};

// The likeliest pupil, before the fit to its edges. `nearby` is one that is known already. After a
// cut to another scene, it resets `history.memory`.
std::optional<Candidate> search(Networks& networks, const Settings& settings,
                                const std::optional<Candidate>& nearby, History& history);

}  // namespace fovea::pupil
