// How often the pupil stage reports a pupil where none can be seen.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <span>

#include "daemon/formats/image/jpeg.hpp"
#include "eval/data_sets.hpp"
#include "eval/drawn_blink.hpp"
#include "eval/measure.hpp"

namespace fovea::eval {
namespace {

class FalsePupils {
 public:
  void add(const std::string& kind, std::span<const std::optional<Pupil>> track) {
    const std::size_t pupils = count_pupils(track);
    frames_ += track.size();
    pupils_ += pupils;
    if (pupils > 0) by_kind_[kind] += pupils;
  }

  void add(const std::string& kind, const PupilTrack& track, FrameRange range) {
    add(kind, std::span(track).subspan(range.first, range.last - range.first + 1));
  }

  Figures figures() const {
    Figure figure = share_figure("frames that get a pupil", pupils_, frames_, at_most(0.005));
    for (const auto& [kind, pupils] : by_kind_)
      figure.note += fmt::format("; {}: {}", kind, pupils);
    return {figure};
  }

 private:
  std::size_t frames_ = 0;
  std::size_t pupils_ = 0;
  std::map<std::string, std::size_t> by_kind_;
};

Figures closed_eyes(const std::shared_ptr<Device>& device) {
  constexpr int kSeeds = 40;
  FalsePupils found;
  Clip stills;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    DrawnBlink blink = draw_blink(seed, 320, 240);
    blink.clip.resize(blink.hidden.last + 1);
    found.add("in a blink", track_pupil(blink.clip, device), blink.hidden);
    std::move(blink.clip.begin() + blink.hidden.first, blink.clip.end(),
              std::back_inserter(stills));
  }
  found.add("stills", track_pupil(stills, device));
  return found.figures();
}

Figures hidden_human_pupil(const std::shared_ptr<Device>& device) {
  const PupilTrack track = track_pupil(human_video().read(), device);
  FalsePupils found;
  for (const Blink& blink : kHumanBlinks) {
    found.add(fmt::format("from frame {}", blink.hidden.first), track, blink.hidden);
  }
  return found.figures();
}

Clip plain_frames(int frames, int level, int noise) {
  return read_clip(
      {fmt::format("synthetic:spots?count=0&width=320&height=240&frames={}&background={}&noise={}",
                   frames, level, noise)});
}

Clip compressed(Clip clip, int quality) {
  JpegEncoder encoder;
  JpegDecoder decoder;
  for (ClipFrame& frame : clip) {
    const std::span<const std::byte> jpeg = encoder.encode(frame.image.view(), quality);
    frame.image = Image(decoder.read_spec(jpeg));
    decoder.decode(jpeg, frame.image.view());
  }
  return clip;
}

Figures empty_frames(const std::shared_ptr<Device>& device) {
  constexpr int kFrames = 30;
  constexpr int kDarkLevel = 10;
  FalsePupils found;
  found.add("black", track_pupil(plain_frames(2, 0, 0), device));
  found.add("saturated", track_pupil(plain_frames(2, 255, 0), device));
  found.add("faint noise", track_pupil(plain_frames(kFrames, 20, 2), device));
  found.add("loud noise", track_pupil(plain_frames(kFrames, 128, 40), device));
  for (const int noise : {2, 6}) {
    for (const int quality : {20, 50, 80}) {
      found.add(fmt::format("noise {} in JPEG {}", noise, quality),
                track_pupil(compressed(plain_frames(kFrames, kDarkLevel, noise), quality), device));
    }
  }
  return found.figures();
}

Figures other_pictures(const std::shared_ptr<Device>& device) {
  FalsePupils found;
  for (const DataSet& set : {nuclei(), particles(), stack16(), DataSet{"models", "models"}}) {
    found.add(set.name, track_pupil(set.read(), device));
  }
  return found.figures();
}

}  // namespace

std::vector<Measure> no_pupil_measures() {
  return {{"no-pupil/closed-eyes", closed_eyes},
          {"no-pupil/human-blinks", hidden_human_pupil},
          {"no-pupil/empty-frames", empty_frames},
          {"no-pupil/other-pictures", other_pictures}};
}

}  // namespace fovea::eval
