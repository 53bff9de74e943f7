#include "eval/data_sets.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace fovea::eval {
namespace {

namespace fs = std::filesystem;

#ifdef FOVEA_FFMPEG
constexpr bool kReadsVideo = true;
#else
constexpr bool kReadsVideo = false;
#endif

fs::path data_folder() {
  const char* folder = std::getenv("FOVEA_TEST_DATA");
  return folder != nullptr ? folder : "../shared/data";
}

fs::path existing(const fs::path& relative) {
  fs::path path = data_folder() / relative;
  if (!fs::exists(path)) throw Unavailable("there is no {}; set FOVEA_TEST_DATA", path.string());
  return path;
}

StageSpec spots(double radius_min, double radius_max, std::string polarity) {
  return {
      "spots",
      {{"radius_min", radius_min}, {"radius_max", radius_max}, {"polarity", std::move(polarity)}}};
}

DataSet drifting_spots(double sigma, std::string_view format, int background,
                       const std::string& polarity) {
  constexpr double kPeakOverNoise = 20;
  return {fmt::format("synthetic-spots/sigma-{}", sigma),
          fmt::format("synthetic:spots?count=48&frames=40&sigma={}&format={}&background={}&peak={}"
                      "&noise={}&polarity={}",
                      sigma, format, background, kPeakOverNoise * kSpotNoise, kSpotNoise, polarity),
          spots(2, 8, polarity)};
}

}  // namespace

Clip DataSet::read() const {
  if (source.starts_with("synthetic:")) return read_clip({source});
  const bool is_video = source.starts_with("video/") || source.ends_with(".mp4");
  if (is_video && !kReadsVideo) throw Unavailable("this build has no FFmpeg");
  return read_clip({existing(source).string()});
}

DataSet eyes_dark() { return {"eyes-dark", "eyes-dark"}; }
DataSet eyes_hard() { return {"eyes-hard", "eyes-hard"}; }
DataSet eyes_mouse() { return {"eyes-mouse", "eyes-mouse"}; }
DataSet human_video() { return {"human-video", "video/human_eyeloop_3blink.mp4"}; }
DataSet binocular_video() { return {"binocular-video", "video/human_binocular.mp4"}; }
DataSet bright_pupil_video() { return {"polarity/bright-video", "video/mouse_bright_pupil.mp4"}; }
DataSet mouse_video() { return {"mouse-video", "video/mouse_eyeloop_Frmd7.m4v"}; }
DataSet rat_sequence() { return {"rat-sequence", "rat-sequence"}; }
DataSet drawn_case(const std::string& file) { return {"cases/" + file, "../cases/" + file}; }
DataSet nuclei() { return {"nuclei", "nuclei/img2d.tif", spots(3, 16, "bright")}; }
DataSet particles() { return {"particles", "particles", spots(2, 8, "dark")}; }
DataSet stack16() { return {"stack16", "stack16/stuck.tif", spots(2, 8, "bright")}; }

DataSet synthetic_eye(int seed, double noise) {
  // Five seconds, which hold a blink and several saccades.
  return {"synthetic-eye", fmt::format("synthetic:eye?frames=150&seed={}&noise={}", seed, noise)};
}

std::vector<DataSet> synthetic_spots() {
  return {drifting_spots(1.5, "gray8", 20, "bright"), drifting_spots(3, "gray16", 500, "bright"),
          drifting_spots(5, "gray8", 220, "dark")};
}

std::vector<Label> read_labels(const DataSet& set) {
  const fs::path path = existing(fs::path(set.name) / "labels.csv");
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw Error("could not read {}", path.string());
  std::vector<Label> labels;
  while (std::getline(file, line)) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream row(line);
    auto& [name, ellipse] = labels.emplace_back();
    if (!(row >> name >> ellipse.x >> ellipse.y >> ellipse.a >> ellipse.b >> ellipse.angle_deg)) {
      throw Error("{}:{}: expected file,cx,cy,a,b,angle_deg", path.string(), labels.size() + 1);
    }
  }
  return labels;
}

LabelledEyes read_labelled_eyes(const DataSet& set) {
  LabelledEyes eyes{.clip = set.read()};
  std::ranges::stable_sort(eyes.clip, {}, [](const ClipFrame& frame) {
    return std::pair(frame.image.spec().width, frame.image.spec().height);
  });
  const std::vector<Label> labels = read_labels(set);
  if (labels.size() != eyes.clip.size()) {
    throw Error("{} has {} frames but {} labels", set.name, eyes.clip.size(), labels.size());
  }
  for (const ClipFrame& frame : eyes.clip) {
    const auto label = std::ranges::find(labels, frame.info.name, &Label::file);
    if (label == labels.end()) throw Error("{} has no label for {}", set.name, frame.info.name);
    eyes.labels.push_back(label->ellipse);
  }
  return eyes;
}

}  // namespace fovea::eval
