#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/id_counter.hpp"
#include "kernels/core/tracker_state.hpp"
#include "kernels/linking/detection.hpp"
#include "kernels/linking/point_grid.hpp"

namespace fovea::linking {

// Gives each spot the id of the nearest one in the frames before, or a new one. The operation owns
// it, and calls it in frame order.
class Linker {
 public:
  // A spot keeps its id if it moves `max_step` at most, and is missing for `memory` frames at most.
  Linker(const Scene& scene, double max_step, int memory)
      : width_(scene.width),
        height_(scene.height),
        max_step_(max_step),
        memory_(memory),
        grid_(width_, height_, 2 * max_step) {}

  void count_with(IdCounter counter) { last_id_ = std::move(counter); }
  // The spots lie within the frame, and have no ids yet.
  void link(std::span<Detection> spots);

  void save_state(std::vector<double>& state) const;
  void load_state(StateReader state);

 private:
  struct Track {
    Point place;
    std::uint64_t id = 0;
    int missed_frames = 0;
    bool continued = false;
  };
  struct Link {
    double cost = 0;
    int spot = 0;
    int track = 0;

    auto operator<=>(const Link&) const = default;
  };

  void list_links(std::span<const Detection> spots);
  void order_links(std::size_t spots);

  int width_;
  int height_;
  double max_step_;
  int memory_;
  IdCounter last_id_ = std::make_shared<std::uint64_t>(0);
  std::vector<Track> tracks_;
  PointGrid grid_;
  std::vector<Link> links_;
  std::vector<int> links_of_spot_;
  std::vector<int> links_of_track_;
};

}  // namespace fovea::linking
