#pragma once

#include <vector>

#include "kernels/pupil/frame_view.hpp"
#include "kernels/pupil/settings.hpp"
#include "kernels/pupil/tables.hpp"

namespace fovea::pupil {

// Puts the corneal reflections around a pupil into the empty `reflections`, the nearest first.
// `evidence` is that of a look at the pupil, or zeros.
void find_reflections(FrameView& frame, const Ellipse& ellipse, const Evidence& evidence,
                      bool bright, const Settings& settings, std::vector<Spot>& reflections);

}  // namespace fovea::pupil
