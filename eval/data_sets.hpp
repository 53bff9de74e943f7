// The frames that are measured, their labels, and the stage's settings for each set.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "eval/clip.hpp"

namespace fovea::eval {

// The machine or the build lacks something. What needs it is skipped, with this message.
class Unavailable : public Error {
 public:
  using Error::Error;
};

struct DataSet {
  std::string name;
  std::string source;  // A synthetic source, or a path under FOVEA_TEST_DATA.
  StageSpec stage{"pupil"};

  // Throws Unavailable.
  Clip read() const;
};

DataSet eyes_dark();
DataSet eyes_hard();
DataSet eyes_mouse();
DataSet human_video();
DataSet binocular_video();
DataSet bright_pupil_video();
DataSet mouse_video();
DataSet rat_sequence();
DataSet synthetic_eye(int seed, double noise);
// A file in the folder `cases`, which lies beside FOVEA_TEST_DATA.
DataSet drawn_case(const std::string& file);
DataSet nuclei();
DataSet particles();
DataSet stack16();
// Small, medium and large spots, all with this noise and a peak 20 times as high.
std::vector<DataSet> synthetic_spots();

constexpr double kUsualEyeNoise = 3;
constexpr double kSpotNoise = 3;

// Model-labelled, from enlarged frames.
constexpr std::array<Blink, 3> kHumanBlinks{{{.touched = {17, 41}, .hidden = {18, 33}},
                                             {.touched = {132, 151}, .hidden = {134, 145}},
                                             {.touched = {204, 220}, .hidden = {206, 214}}}};

// A row of labels.csv.
struct Label {
  std::string file;
  Pupil ellipse;
};

// From the set's folder. Throws Unavailable, or Error for a row that cannot be read.
std::vector<Label> read_labels(const DataSet& set);

// Stills with one pupil each.
struct LabelledEyes {
  Clip clip;  // Frames of one size are together, which spares the stream a new plan for each.
  std::vector<Pupil> labels;
  double max_distance_px = 5;  // From the label, for a centre that counts as near.
};

LabelledEyes read_labelled_eyes(const DataSet& set);

}  // namespace fovea::eval
