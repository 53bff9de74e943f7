// Edges and reflections are measured through here, so that no image comes back from a GPU. Every
// back end gives the same bits.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "kernels/core/operation.hpp"
#include "kernels/pupil/ellipse.hpp"

namespace fovea::pupil {

using dialect::Glint;
using dialect::GlintQuery;
using Glints = std::array<Glint, MAX_GLINTS>;

// Each call blocks.
class FrameView {
 public:
  virtual ~FrameView() = default;
  // Casts rays across `around`, and fits an ellipse to their edges.
  virtual Sighting look(const Ellipse& around, Step step) = 0;
  // The brightest first. Those with a peak of 0 are none.
  virtual Glints find_glints(const GlintQuery& query) = 0;
};

dialect::Plane plane_of(const ImageSpec& spec, std::size_t stride_bytes);

// The cosine of each ray's angle, for three turns so that no index need wrap.
using RayDirections = std::array<float, std::size_t{3} * RAYS>;
const RayDirections& ray_directions();

// These run on the calling thread, and read nothing outside the padded rows of `frame`.
Sighting look_on_host(const ConstImageView& frame, const Ellipse& around, Step step);
Glints find_glints_on_host(const ConstImageView& frame, const GlintQuery& query);

// The view of one grey frame in the host's memory.
class CpuView final : public FrameView {
 public:
  explicit CpuView(const ConstImageView& frame) : frame_(frame) {}

  Sighting look(const Ellipse& around, Step step) override {
    return look_on_host(frame_, around, step);
  }
  Glints find_glints(const GlintQuery& query) override {
    return find_glints_on_host(frame_, query);
  }

 private:
  ConstImageView frame_;
};

// The view through a GPU: its recipe, and then one frame after another. A round trip costs more
// than a look, so the work is left to the host when that has the frame too.
class GpuView final : public FrameView {
 public:
  explicit GpuView(const ImageSpec& input) : input_(input) {}

  void add_to(GpuRecipe& recipe, const GpuTarget& target);
  void begin_frame(GpuRun& run);

  Sighting look(const Ellipse& around, Step step) override;
  Glints find_glints(const GlintQuery& query) override;

 private:
  // A pass with the buffers that go to it and come back.
  struct Exchange {
    int pass = 0;
    BufferId request;
    BufferId answer;
  };
  void run(const Exchange& exchange);

  ImageSpec input_;
  GpuRun* run_ = nullptr;
  std::optional<ConstImageView> on_host_;
  Exchange looks_;
  Exchange glints_;
  std::optional<Step> fine_step_;  // Of the second look that `looks_` holds for this frame.
};

}  // namespace fovea::pupil
