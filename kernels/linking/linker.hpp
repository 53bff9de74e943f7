#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/id_counter.hpp"
#include "kernels/core/tracker_state.hpp"
#include "kernels/linking/appearance_model.hpp"
#include "kernels/linking/assignment.hpp"
#include "kernels/linking/detection.hpp"
#include "kernels/linking/frame_links.hpp"
#include "kernels/linking/merges.hpp"
#include "kernels/linking/motion_model.hpp"
#include "kernels/linking/neighbour_search.hpp"
#include "kernels/linking/turnover_model.hpp"

namespace fovea::linking {

// Gives each detection the id of the track that it continues, or a new one. A link's gain is the
// logarithm of its odds against a lost track and a new one, and the links with the largest sum are
// made. An operation owns it, and calls it in frame order. It allocates only when it is made.
class Linker {
 public:
  // An object keeps its id if it moves `max_step` a frame at most, and is missing for `memory`
  // frames at most. With a `max_step` of 0 the range follows the data.
  Linker(const Scene& scene, double max_step, int memory);

  void count_with(IdCounter counter) { last_id_ = std::move(counter); }
  void link(std::span<Detection> detections);

  void save_state(std::vector<double>& state) const;
  void load_state(StateReader state);

 private:
  // Of the linked detections from their predictions.
  struct Residuals {
    double count = 0;
    Point mean;
    double variance = 0;  // On each axis.
  };

  double area() const { return 1.0 * scene_.width * scene_.height; }
  bool is_within_limit(const Track& track, Point place) const;

  void predict();
  template <typename AddCandidates>
  void assign(const AddCandidates& add_candidates);
  void add_likely_candidates(int index);
  void link_likely(double usual_variance);
  void link_as_predicted();
  bool has_lost_most() const;
  Residuals residuals() const;
  void link_afresh();
  void link_faster_objects();
  void link_within_limit();

  void learn();
  void follow_tracks();
  void forget_tracks();
  void start_tracks();

  Scene scene_;
  double max_step_;  // Infinite if none is given.
  int memory_;
  std::size_t max_tracks_;
  IdCounter last_id_ = std::make_shared<std::uint64_t>(0);
  MotionModel motion_;
  AppearanceModel appearance_;
  TurnoverModel turnover_;
  FrameLinks frame_;
  NeighbourSearch all_detections_;
  NeighbourSearch unlinked_detections_;
  NeighbourSearch* search_ = nullptr;  // Whichever of the two holds the unlinked ones.
  Assignment assignment_;
  std::optional<Merges> merges_;
  std::vector<float> birth_costs_;
};

}  // namespace fovea::linking
