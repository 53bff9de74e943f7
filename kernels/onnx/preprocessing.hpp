// What the preprocessor's CPU and GPU code share. preprocessor.cl declares the same structs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/color/conversion.hpp"
#include "kernels/onnx/preprocessor.hpp"

namespace fovea::onnx {

// 8-bit frames are resized with the fixed-point steps of OpenCV's INTER_LINEAR, so that a network
// gets the very levels that a script would feed it. Weights have this many fraction bits,
constexpr int kLinearWeightBits = 11;
// a sum along a row then drops this many,
constexpr int kRowSumShift = 4;
// and so does its product with the row's weight. The sum of two products is rounded to a level.
constexpr int kRowProductShift = 16;
constexpr int kLevelFractionBits = 2 * kLinearWeightBits - kRowSumShift - kRowProductShift;

// The two columns or rows of the frame that make one of the tensor.
struct LinearTaps {
  std::int32_t first = 0;
  std::int32_t second = 0;  // The next one, or the same at an edge or if its weight is zero.
  float first_weight = 0;
  float second_weight = 0;
};

// How resized pixels become elements: sample * gain + bias, by the tensor's channel.
struct TensorCoding {
  std::int32_t width = 0;
  std::int32_t height = 0;
  Placement placement;
  std::int32_t channels = 0;
  std::int32_t element_bytes = 0;
  std::int32_t pixel_step = 0;  // These two are in elements.
  std::int32_t channel_step = 0;
  std::int32_t gray = 0;      // One decoded channel fills all of the tensor's.
  std::int32_t reversed = 0;  // The tensor's first channel is the last one decoded.
  float padding = 0;          // In the units of the frame's samples.
  std::array<float, 3> gain{};
  std::array<float, 3> bias{};
};

// Where the parts of a CPU worker's scratch begin, in bytes.
struct PreprocessingScratch {
  std::size_t conversion = 0;
  std::size_t decoded = 0;                 // A row of the frame.
  std::size_t gathered = 0;                // The samples of that row that the columns read.
  std::array<std::size_t, 2> resampled{};  // Two rows at the new width, in planes.
  std::size_t blended = 0;                 // A whole row of the tensor, in planes.
  std::size_t bytes = 0;
  std::size_t plane_lanes = 0;  // From one plane to the next. A lane has four bytes.
};

// All that follows from the frame's and the tensor's formats.
struct Preprocessing {
  Preprocessing(const ImageSpec& frame_spec, const InputFormat& format);

  ImageSpec frame;
  Decoding decoding;
  TensorCoding coding;
  std::vector<LinearTaps> columns;  // For each one of the placement.
  std::vector<LinearTaps> rows;

  // For the CPU: the columns again, as arrays that are filled up to whole vectors.
  std::vector<std::int32_t> column_starts;
  std::vector<float> first_weights;
  std::vector<float> second_weights;
  std::vector<std::int32_t> fixed_weights;  // The first one is in the low half.
  std::vector<float> padding_row;
  PreprocessingScratch scratch;
};

int fixed_point_weight(float weight);
void preprocess_on_cpu(const CpuRun& run, const Preprocessing& plan, std::byte* tensor);

}  // namespace fovea::onnx
