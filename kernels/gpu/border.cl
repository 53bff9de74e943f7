// What a filter sees beyond the edges of an image. separable/border.hpp is the host's side.

#define BORDER_REFLECT101 0
#define BORDER_REPLICATE 1
#define BORDER_ZERO 2

// The position in [0, size) that stands in for `index`, however far out; -1 stands for a zero.
DEVICE int border_index(int index, int size, int border) {
  if (index >= 0 && index < size) return index;
  if (border == BORDER_ZERO) return -1;
  if (border == BORDER_REPLICATE || size == 1) return clamp(index, 0, size - 1);
  const int period = 2 * (size - 1);
  const int phase = max(index, -index) % period;
  return min(phase, period - phase);
}

// The same without branches, right from -1 to `size`. Further out it is merely safe to read.
DEVICE int near_border_index(int index, int size, int border) {
  const int edge = clamp(index, 0, size - 1);
  const int mirrored = clamp(2 * edge - index, 0, size - 1);
  const int outside = border == BORDER_ZERO ? -1 : border == BORDER_REPLICATE ? edge : mirrored;
  return index == edge ? index : outside;
}

// border_index() for a row of `width` pixels whose channels are interleaved.
DEVICE int border_sample_index(int sample, int width, int channels, int border) {
  const int pixel = (sample < 0 ? sample - (channels - 1) : sample) / channels;
  const int source = border_index(pixel, width, border);
  return source < 0 ? -1 : sample + (source - pixel) * channels;
}

// All ones, or no bits where `index` stands for a zero. Masking a load instead of branching around
// it lets a thread keep many loads in flight.
DEVICE uint border_mask(int index) { return ~(uint)(index >> 31); }
