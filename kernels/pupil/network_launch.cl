// What the host and the networks' kernels agree on. The host compiles this file too.

#define INPUT_THREADS 256
#define NEXT_CROPS 2  // Plain and mirrored.

// Channels and weights are read in vectors of this many bytes. An input pixel is padded to one.
#define VECTOR_BYTES 16

// A group of convolve() makes this many columns, rows and channels of the output.
#define TILE_WIDTH 8
#define TILE_HEIGHT 2
#define TILE_CHANNELS 16
#define WARP_THREADS 32
#define WARP_CHANNELS 8

// For small numbers, n / d is n * (2^RECIPROCAL_SHIFT / d + 1) >> RECIPROCAL_SHIFT.
#define RECIPROCAL_SHIFT 16

typedef struct {
  int bias;
  int multiplier;
  int limit;
  int unused;
} ChannelScale;

// A Layer on a batch of images, which are stored by image, row, column and channel.
typedef struct {
  int input_width;
  int input_height;
  int pixel_vectors;  // Of the input.
  int width;
  int height;
  int channels;
  int side;
  int stride;
  int dilation;
  int padding;
  int pixel_vectors_reciprocal;
  int side_reciprocal;
  int scales_at;  // Where its ChannelScales and weights start among the parameters, in vectors.
  int weights_at;
  int is_last;
} Convolution;

// A batch of network inputs.
typedef struct {
  int width;
  int height;
  int tiles;  // Each way. Groups share them out.
  int is_crop;
} InputShape;

// The sums of an input are padded to whole float4s.
DEVICE int sum_quads(int width, int height) { return (width * height + 3) / 4; }

#ifndef FOVEA_HOST

#define OUTSIDE INFINITY  // The sum of a pixel outside the frame.
#define LOWEST_INT (-0x7fffffff - 1)

// Turns a float's bits into an integer of the same order, and back.
DEVICE int flip_negative(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }
DEVICE int order_of(float value) { return flip_negative((int)as_uint(value)); }
DEVICE float value_of(int order) { return as_float((uint)flip_negative(order)); }

#endif
