#pragma once

#include <memory>
#include <vector>

#include "kernels/core/image.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {

// Stages with their memory, for images of one spec and any layout. They run on the calling thread,
// and one thread at a time may call.
class HostStages {
 public:
  HostStages(const ImageSpec& input, const std::vector<StageSpec>& stages);
  ~HostStages();

  // The last stage's image, which the next call overwrites. It allocates no image.
  Image& apply(const ConstImageView& image);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// The same for one image. It allocates: it is for files, not for the frame path.
Image apply_on_host(const ConstImageView& image, const std::vector<StageSpec>& stages);

}  // namespace fovea
