#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/linking/detection.hpp"
#include "kernels/linking/track.hpp"

namespace fovea::linking {

// The tracks, one frame's detections, and which continues which. The linker owns it, and its steps
// work on it in turn.
struct FrameLinks {
  std::vector<Track> tracks;
  std::vector<Prediction> predictions;
  std::vector<int> detection_of_track;  // Or kNone. The tracks of a merged blob share one.

  std::span<Detection> detections;
  std::vector<Features> features;
  std::vector<int> track_of_detection;  // The one whose id it gets, or kNone.

  // The indices of those without a link, as of the last list_unlinked().
  std::vector<int> unlinked_tracks;
  std::vector<int> unlinked_detections;

  FrameLinks(std::size_t max_tracks, std::size_t max_detections) {
    tracks.reserve(max_tracks);
    predictions.reserve(max_tracks);
    detection_of_track.reserve(max_tracks);
    unlinked_tracks.reserve(max_tracks);
    features.reserve(max_detections);
    track_of_detection.reserve(max_detections);
    unlinked_detections.reserve(max_detections);
  }

  Point place_of(int detection) const { return detections[detection].shape.centre; }

  void link(int track, int detection) {
    detection_of_track[track] = detection;
    track_of_detection[detection] = track;
  }

  void unlink_all() {
    detection_of_track.assign(tracks.size(), kNone);
    track_of_detection.assign(detections.size(), kNone);
    list_unlinked();
  }

  void list_unlinked() {
    const auto list = [](const std::vector<int>& partners, std::vector<int>& unlinked) {
      unlinked.clear();
      for (std::size_t index = 0; index < partners.size(); ++index) {
        if (partners[index] == kNone) unlinked.push_back(static_cast<int>(index));
      }
    };
    list(detection_of_track, unlinked_tracks);
    list(track_of_detection, unlinked_detections);
  }

  bool can_link_more() const { return !unlinked_tracks.empty() && !unlinked_detections.empty(); }
};

}  // namespace fovea::linking
