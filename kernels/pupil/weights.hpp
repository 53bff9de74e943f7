// The trained networks, which training/pupil writes to weights.bin and the build embeds.
//
// The file holds the detector and then the refiner, in little-endian 32-bit integers but for the
// weights. A network is its number of layers, and then each layer's members in the order below.
#pragma once

#include <cstdint>
#include <vector>

namespace fovea::pupil {

// A square convolution. See activation_of() and output_of().
struct Layer {
  int inputs = 0;   // Channels: INPUT_CHANNELS, or a multiple of 16.
  int outputs = 0;  // A multiple of 16.
  int kernel = 0;
  int stride = 0;
  int dilation = 0;
  int padding = 0;
  std::vector<std::int32_t> biases;       // For each output.
  std::vector<std::int32_t> multipliers;  // At least 1, and before the last layer under 2^22.
  std::vector<std::int8_t> weights;       // By output, row, column and input; from -127.

  int output_size(int input_size) const {
    return (input_size + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1;
  }
  // What activation_of() takes as `limit`.
  std::int32_t limit(int output) const;
};

struct Weights {
  std::vector<Layer> detector;
  std::vector<Layer> refiner;
};

// Any thread may call it. The first call parses the file.
const Weights& trained_weights();

}  // namespace fovea::pupil
