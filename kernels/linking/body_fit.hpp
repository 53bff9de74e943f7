// Follows objects within a blob that they share. The blob's area, centroid and second moments are
// those of the union of their ellipses, which says much about where each one is and how it lies.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/linking/detection.hpp"
#include "kernels/linking/track.hpp"

namespace fovea::linking {

// How far `place` is from the ellipse's centre, where its outline is at 1.
double radial_position(const OrientedEllipse& ellipse, Point place);

// Moves the tracks on by a frame: to the poses near their predicted ones that best explain `blob`.
// Without `fit_poses`, or if they are more than four, they coast and are only kept within it.
void follow_within(const Detection& blob, std::span<Track* const> tracks, bool fit_poses);

// Takes the ellipse of a blob that is the track's alone.
void follow_shape(Track& track, const OrientedEllipse& shape, float log_area);

// The angle from the track's predicted major axis to the shape's, in radians within a right angle.
double turn_to(const Track& track, const OrientedEllipse& shape);

}  // namespace fovea::linking
