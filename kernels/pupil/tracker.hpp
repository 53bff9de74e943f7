#pragma once

#include <optional>

#include "kernels/core/tracker_state.hpp"
#include "kernels/pupil/search.hpp"
#include "kernels/pupil/tables.hpp"

namespace fovea::pupil {

// Decides, frame by frame, where the pupil is or that there is none. The stage's operation owns it.
class Tracker {
 public:
  explicit Tracker(const Settings& settings) : settings_(settings) {}

  // Sets the pupil and the reflections, in the input's pixels.
  void process(FrameView& frame, Networks& networks, Eye& eye);

  void save_state(std::vector<double>& state) const;
  void load_state(StateReader state);

 private:
  template <typename Visit>
  void visit_state(Visit visit);
  std::optional<Candidate> follow_edges(FrameView& frame, Networks& networks, bool& is_lost) const;
  std::optional<Candidate> ask_networks(FrameView& frame, Networks& networks, bool is_lost);
  void remember(const std::optional<Candidate>& found);

  Settings settings_;
  std::optional<Candidate> previous_;  // In the frame before.
  Candidate checked_;                  // When the networks last ran.
  int frames_since_check_ = 0;
  int frames_since_search_ = 0;
  int steady_frames_ = 0;  // For how long a confident pupil has stayed in about one place.
  History history_;
};

}  // namespace fovea::pupil
