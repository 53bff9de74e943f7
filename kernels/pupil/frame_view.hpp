// All that the pupil finder learns about a frame goes through here, so that on a GPU the frame
// stays on the device. Every back end gives the same bits.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "kernels/core/operation.hpp"
#include "kernels/gpu/prelude_host.hpp"

namespace fovea::dialect {
#include "kernels/pupil/messages.cl"
}

namespace fovea::pupil {

using dialect::Glint;
using dialect::GlintQuery;
using dialect::Probe;
using dialect::ProbeResult;
using dialect::Seed;

constexpr int kMaxProbes = 12;

struct Region {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

// In the input's pixels.
struct Settings {
  ImageSpec input;
  Region region;
  float radius_min = 0;
  float radius_max = 0;
  bool bright = false;
  bool track = true;
};

// Each call blocks, and what it returns is valid until the next.
class FrameView {
 public:
  virtual ~FrameView() = default;
  // The best first. It also makes level 0, which probes may then read.
  virtual std::span<const Seed> find_seeds() = 0;
  // One result for each of at most kMaxProbes probes.
  virtual std::span<const ProbeResult> cast(std::span<const Probe> probes) = 0;
  // The brightest first. Those with a peak of 0 are none.
  virtual std::span<const Glint> find_glints(const GlintQuery& query) = 0;
};

// Where the search's images lie in memory, on any back end.
struct SearchLayout {
  explicit SearchLayout(const Settings& settings);

  dialect::RaySource frame_source(std::size_t stride_bytes) const;
  dialect::RaySource level_source() const;
  std::size_t atlas_bytes() const { return pyramid.floats * sizeof(float); }

  ImageSpec input;
  float sign;
  dialect::Pyramid pyramid{};
};

// The cosine of each ray's angle.
const std::array<float, RAYS>& ray_directions();

// The view through the CPU back end. It lasts for one frame.
class CpuView final : public FrameView {
 public:
  static CpuScratch scratch(const SearchLayout& layout);
  CpuView(const SearchLayout& layout, const CpuRun& run) : layout_(layout), run_(run) {}

  std::span<const Seed> find_seeds() override;
  std::span<const ProbeResult> cast(std::span<const Probe> probes) override;
  std::span<const Glint> find_glints(const GlintQuery& query) override;

 private:
  const SearchLayout& layout_;
  const CpuRun& run_;
  std::array<Seed, MAX_SEEDS> seeds_;
  std::array<ProbeResult, kMaxProbes> results_;
  std::array<Glint, MAX_GLINTS> glints_;
};

// The view through a GPU: its recipe, and then one frame after another.
class GpuView final : public FrameView {
 public:
  GpuRecipe write_recipe(const SearchLayout& layout, const GpuTarget& target);
  void look_at(GpuRun& run) { run_ = &run; }

  std::span<const Seed> find_seeds() override;
  std::span<const ProbeResult> cast(std::span<const Probe> probes) override;
  std::span<const Glint> find_glints(const GlintQuery& query) override;

 private:
  // A pass with the buffers that go to it and come back.
  struct Exchange {
    int pass = 0;
    BufferId request;
    BufferId answer;
  };
  void finish(const Exchange& exchange);

  // A buffer is downloaded whole, so a few probes use a smaller one.
  static constexpr std::array kBatchSizes{1, 6, kMaxProbes};

  GpuRun* run_ = nullptr;
  Exchange seeds_;
  std::array<Exchange, kBatchSizes.size()> probes_;
  Exchange glints_;
};

}  // namespace fovea::pupil
