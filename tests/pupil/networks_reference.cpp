#include "tests/pupil/networks_reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/pupil/weights.hpp"

namespace fovea::test {
namespace {

using dialect::Span;
using pupil::Layer;

struct Tensor {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> activations;  // By row, column and channel.
  std::vector<float> outputs;             // Instead, after the last layer.
};

float sum_of_taps(const ConstImageView& frame, Span column, Span row) {
  return with_sample_type(frame.spec.format, [&]<typename Sample>(Sample) {
    float sum = 0;
    for (int across = 0; across < TAPS; ++across) {
      const int x = dialect::tap_of(column, across, frame.spec.width);
      float column_sum = 0;
      for (int down = 0; down < TAPS; ++down) {
        const float sample = frame.row<Sample>(dialect::tap_of(row, down, frame.spec.height))[x];
        column_sum += std::abs(sample) <= 1e15f ? sample : 0.0f;
      }
      sum += column_sum;
    }
    return sum;
  });
}

struct InputPixel {
  int index = 0;
  bool in_window = false;
  float sum = 0;
  int level = 0;
};

template <typename Counts, typename Value>
int mean_of(const std::vector<InputPixel>& pixels, const Counts& counts, const Value& value) {
  std::int64_t total = 0;
  int count = 0;
  for (const InputPixel& pixel : pixels) {
    if (!counts(pixel)) continue;
    total += value(pixel);
    ++count;
  }
  return count == 0 ? 0 : static_cast<int>(total / count);
}

dialect::Levels levels_of(const std::vector<InputPixel>& pixels) {
  const auto all = [](const InputPixel&) { return true; };
  const auto level = [](const InputPixel& pixel) { return pixel.level; };
  const int mean = mean_of(pixels, all, level);
  const int window_mean = mean_of(
      pixels, [](const InputPixel& pixel) { return pixel.in_window; }, level);
  const auto distance = [&](const InputPixel& pixel) { return std::abs(pixel.level - mean); };
  const auto is_dark = [&](const InputPixel& pixel) {
    return pixel.in_window && pixel.level <= window_mean;
  };
  return {mean, mean_of(pixels, all, distance), window_mean, mean_of(pixels, is_dark, level)};
}

// The window leaves out `margin` pixels on each side.
Tensor input_of(const ConstImageView& frame, const std::vector<Span>& columns,
                const std::vector<Span>& rows, int margin, bool inverted) {
  const auto width = static_cast<int>(columns.size());
  const auto height = static_cast<int>(rows.size());
  std::vector<InputPixel> pixels;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (!dialect::is_span_inside(columns[x], frame.spec.width)) continue;
      if (!dialect::is_span_inside(rows[y], frame.spec.height)) continue;
      const bool in_window = std::min({x, y, width - 1 - x, height - 1 - y}) >= margin;
      pixels.push_back({y * width + x, in_window,
                        (inverted ? -1.F : 1.F) * sum_of_taps(frame, columns[x], rows[y])});
    }
  }
  Tensor input{width, height, std::vector<std::uint8_t>(width * height * INPUT_CHANNELS), {}};
  if (pixels.empty()) return input;
  const auto [lowest, highest] = std::ranges::minmax(pixels, {}, &InputPixel::sum);
  const float scale = dialect::level_scale(lowest.sum, highest.sum);
  for (InputPixel& pixel : pixels) pixel.level = dialect::level_of(pixel.sum, lowest.sum, scale);
  const dialect::Levels levels = levels_of(pixels);
  for (const InputPixel& pixel : pixels) {
    const std::uint32_t channels = dialect::encode_level(pixel.level, levels);
    std::memcpy(&input.activations[pixel.index * INPUT_CHANNELS], &channels, INPUT_CHANNELS);
  }
  return input;
}

int total_at(const Layer& layer, const Tensor& input, int x, int y, int output) {
  int total = layer.biases[output];
  for (int tap = 0; tap < layer.kernel * layer.kernel; ++tap) {
    const int column = x * layer.stride + tap % layer.kernel * layer.dilation - layer.padding;
    const int row = y * layer.stride + tap / layer.kernel * layer.dilation - layer.padding;
    if (column < 0 || row < 0 || column >= input.width || row >= input.height) continue;
    const std::uint8_t* values = &input.activations[(row * input.width + column) * layer.inputs];
    const std::int8_t* weights =
        &layer.weights[(output * layer.kernel * layer.kernel + tap) * layer.inputs];
    for (int i = 0; i < layer.inputs; ++i) total += values[i] * weights[i];
  }
  return total;
}

Tensor run_network(const std::vector<Layer>& layers, Tensor input) {
  for (const Layer& layer : layers) {
    Tensor result{layer.output_size(input.width), layer.output_size(input.height), {}, {}};
    for (int pixel = 0; pixel < result.width * result.height; ++pixel) {
      for (int output = 0; output < layer.outputs; ++output) {
        const int total =
            total_at(layer, input, pixel % result.width, pixel / result.width, output);
        const int multiplier = layer.multipliers[output];
        if (&layer == &layers.back()) {
          result.outputs.push_back(dialect::output_of(total, multiplier));
        } else {
          const std::int64_t scaled = std::int64_t{total} * multiplier >> ACTIVATION_SHIFT;
          result.activations.push_back(std::clamp<std::int64_t>(scaled, 0, MAX_ACTIVATION));
        }
      }
    }
    input = std::move(result);
  }
  return input;
}

}  // namespace

pupil::Detections reference_detect(const pupil::Settings& settings, const ConstImageView& frame,
                                   bool inverted) {
  const dialect::DetectorLayout layout = detector_layout(settings, inverted);
  std::vector<Span> columns(layout.width);
  std::vector<Span> rows(layout.height);
  for (int x = 0; x < layout.width; ++x)
    columns[x] = dialect::detector_span(layout.left, layout.pixel, x);
  for (int y = 0; y < layout.height; ++y)
    rows[y] = dialect::detector_span(layout.top, layout.pixel, y);
  const Tensor input = input_of(frame, columns, rows, 0, inverted);
  pupil::Detections detections{};
  for (int i = 0; i < input.width * input.height; ++i) {
    const int column = i % input.width * THUMBNAIL_SIDE / input.width;
    const int row = i / input.width * THUMBNAIL_SIDE / input.height;
    detections.thumbnail[row * THUMBNAIL_SIDE + column] += input.activations[i * INPUT_CHANNELS];
  }
  const Tensor cells = run_network(pupil::trained_weights().detector, input);
  for (dialect::Proposal& best : detections.proposals) {
    best.score = NO_SCORE;
    for (int i = 0; i < cells.width * cells.height; ++i) {
      const dialect::Proposal proposal = dialect::proposal_of(
          &cells.outputs[i * dialect::CELL_OUTPUTS], i % cells.width, i / cells.width, layout);
      const auto is_same = [&](const dialect::Proposal& earlier) {
        return dialect::is_same_circle(earlier.crop, proposal.crop);
      };
      if (proposal.score > best.score && std::none_of(detections.proposals, &best, is_same))
        best = proposal;
    }
  }
  return detections;
}

pupil::Refinement reference_refine(const ConstImageView& frame, const pupil::Crop& crop) {
  std::vector<Span> columns(CROP_SIDE);
  std::vector<Span> rows(CROP_SIDE);
  for (int i = 0; i < CROP_SIDE; ++i) {
    columns[i] = dialect::crop_span(crop.x, crop.radius, crop.flags & dialect::MIRRORED, i);
    rows[i] = dialect::crop_span(crop.y, crop.radius, 0, i);
  }
  const Tensor input = input_of(frame, columns, rows, (CROP_SIDE - CROP_WINDOW) / 2,
                                (crop.flags & dialect::INVERTED) != 0);
  pupil::Refinement refinement{};
  std::ranges::copy(run_network(pupil::trained_weights().refiner, input).outputs,
                    refinement.outputs);
  return refinement;
}

}  // namespace fovea::test
