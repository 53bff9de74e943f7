#pragma once

namespace fovea {

// The settings of the library "fft". Its one buffer holds rows of complex numbers, each two floats,
// back to back. It replaces each row with its forward, unscaled Fourier transform. A new shape may
// compile, so no slider should change it.
struct FftShape {
  int length = 1;
  int rows = 1;
};

}  // namespace fovea
