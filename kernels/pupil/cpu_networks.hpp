// The pupil's networks on the CPU back end.
#pragma once

#include "kernels/core/cpu_run.hpp"
#include "kernels/pupil/convolution.hpp"
#include "kernels/pupil/networks.hpp"
#include "kernels/pupil/settings.hpp"

namespace fovea::pupil {

// Made for each frame, which costs nothing. Each call overwrites the start of the shared scratch,
// and needs nothing to be kept there between calls.
class CpuNetworks final : public Networks {
 public:
  // Also prepares the weights, so it is not for the frame path.
  static CpuScratch scratch(const Settings& settings);

  CpuNetworks(const Settings& settings, const CpuRun& run,
              DotProduct dot_product = DotProduct::native)
      : settings_(settings), run_(run), dot_product_(dot_product) {}

  Detections detect(bool inverted) override;
  Refinement refine(const Crop& crop) override;

 private:
  Settings settings_;
  const CpuRun& run_;
  DotProduct dot_product_;
};

}  // namespace fovea::pupil
