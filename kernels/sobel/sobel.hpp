// The 3x3 Sobel gradient, unscaled: x grows to the right and y downwards.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/stage.hpp"
#include "kernels/separable/border.hpp"

namespace fovea {

enum class SobelOutput : std::uint8_t { magnitude, x, y };

// Where one row's gradient goes. Each has room for a padded row, or is null when not wanted.
struct GradientRow {
  float* x = nullptr;
  float* y = nullptr;
  float* magnitude = nullptr;
};

// Walks down a grey image and gives the gradient of each row in turn. It belongs to one worker,
// and borrows the image and the scratch.
class GradientScanner {
 public:
  static std::size_t scratch_floats(int width);

  GradientScanner(const ConstImageView& image, Border border, int first_row, float* scratch);
  void next(const GradientRow& out);

 private:
  // Row y as floats, with a pixel of border at each end. Three rows are held at a time.
  float* line(int y) const;
  void load(int y);

  ConstImageView image_;
  Border border_;
  int row_;
  float* scratch_;
};

Expected sobel_reference(const ConstImageView& input, const Params& params);

}  // namespace fovea
