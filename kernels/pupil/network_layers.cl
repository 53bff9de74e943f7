// One layer of a network. Layers are so small that their time is that of a launch and of one wait
// for memory, so each warp has little to do, and shares nothing with the others.
//
// A thread makes two neighbouring channels of two pixels, one above the other. That is the layout
// of the tensor cores' results.

#define QUAD 4  // Neighbouring threads, which have the same pixels.

typedef struct {
  GLOBAL const uint4* image;
  int left;  // Where the upper pixel's window starts in the image.
  int top;
} Window;

// The window's vector at that row and column of the image, or zeros outside.
DEVICE uint4 read_vector(Window window, Convolution layer, int column, int row, int vector) {
  const int x = window.left + column;
  const int y = window.top + row;
  if ((uint)x >= (uint)layer.input_width || (uint)y >= (uint)layer.input_height) {
    return make_uint4(0, 0, 0, 0);
  }
  return window.image[(y * layer.input_width + x) * layer.pixel_vectors + vector];
}

DEVICE int filter_vectors(Convolution layer) {
  return layer.side * layer.side * layer.pixel_vectors;
}

#if defined(FOVEA_CUDA) && FOVEA_SM >= 80

// A thread loads this many vectors of each kind before it uses the first.
#define VECTORS_IN_FLIGHT 7

DEVICE void multiply_matrices(int4& totals, uint2 upper, uint2 lower, uint2 weights) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(totals.x), "+r"(totals.y), "+r"(totals.z), "+r"(totals.w)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(weights.x), "r"(weights.y));
}

DEVICE uint2 low_half(uint4 vector) { return make_uint2(vector.x, vector.y); }
DEVICE uint2 high_half(uint4 vector) { return make_uint2(vector.z, vector.w); }

// The order of a sum's terms is free, so the threads of a quad take whole vectors in turn. Each
// quad supplies its own pixels, and the weights of one of the warp's channels.
DEVICE int4 filter_totals(Window window, Convolution layer, const uint4* filters, bool) {
  const int count = filter_vectors(layer);
  const uint4* filter = filters + local_x() / QUAD * count;
  int4 low = make_int4(0, 0, 0, 0);
  int4 high = low;
  NO_UNROLL for (int first = 0; first < count; first += QUAD * VECTORS_IN_FLIGHT) {
    uint4 upper[VECTORS_IN_FLIGHT];
    uint4 lower[VECTORS_IN_FLIGHT];
    uint4 weights[VECTORS_IN_FLIGHT];
    UNROLL for (int i = 0; i < VECTORS_IN_FLIGHT; ++i) {
      const int index = first + QUAD * i + local_x() % QUAD;
      const int tap = index * layer.pixel_vectors_reciprocal >> RECIPROCAL_SHIFT;
      const int vector = index - tap * layer.pixel_vectors;
      const int tap_row = tap * layer.side_reciprocal >> RECIPROCAL_SHIFT;
      const int row = tap_row * layer.dilation;
      // Past the filter's end, a column outside the image saves the loads.
      const int column = index < count ? (tap - tap_row * layer.side) * layer.dilation
                                       : layer.input_width + layer.padding;
      weights[i] = index < count ? filter[index] : make_uint4(0, 0, 0, 0);
      upper[i] = read_vector(window, layer, column, row, vector);
      lower[i] = read_vector(window, layer, column, row + layer.stride, vector);
    }
    __syncwarp();  // Keeps the compiler from moving loads down to their uses.
    UNROLL for (int i = 0; i < VECTORS_IN_FLIGHT; ++i) {
      multiply_matrices(low, low_half(upper[i]), low_half(lower[i]), low_half(weights[i]));
      multiply_matrices(high, high_half(upper[i]), high_half(lower[i]), high_half(weights[i]));
    }
  }
  return make_int4(low.x + high.x, low.y + high.y, low.z + high.z, low.w + high.w);
}

#else

#ifdef FOVEA_PTX
typedef int PartialSums;
DEVICE int add_products(int sum, uint4 samples, uint4 weights) {
  sum = dot_bytes(samples.y, weights.y, dot_bytes(samples.x, weights.x, sum));
  return dot_bytes(samples.w, weights.w, dot_bytes(samples.z, weights.z, sum));
}
DEVICE int total_of(int sum) { return sum; }
#else
// OpenCL's vector types become SIMD on a processor. Two products fit in a short.
typedef int8 PartialSums;
DEVICE int8 add_products(int8 sums, uint4 samples, uint4 weights) {
  const short16 products =
      convert_short16(as_char16(samples)) * convert_short16(as_char16(weights));
  return sums + convert_int8(products.lo + products.hi);
}
DEVICE int total_of(int8 sums) {
  const int4 halves = sums.lo + sums.hi;
  return halves.x + halves.y + halves.z + halves.w;
}
#endif

DEVICE int4 filter_totals(Window window, Convolution layer, GLOBAL const uint4* filters,
                          bool is_wanted) {
  if (!is_wanted) return make_int4(0, 0, 0, 0);
  const int count = filter_vectors(layer);
  GLOBAL const uint4* weights = filters + 2 * (local_x() % QUAD) * count;
  PartialSums upper_even = 0;
  PartialSums upper_odd = 0;
  PartialSums lower_even = 0;
  PartialSums lower_odd = 0;
  const int extent = layer.side * layer.dilation;
  NO_UNROLL for (int row = 0; row < extent; row += layer.dilation) {
    NO_UNROLL for (int column = 0; column < extent; column += layer.dilation) {
      NO_UNROLL for (int vector = 0; vector < layer.pixel_vectors; ++vector, ++weights) {
        const uint4 upper = read_vector(window, layer, column, row, vector);
        const uint4 lower = read_vector(window, layer, column, row + layer.stride, vector);
        upper_even = add_products(upper_even, upper, weights[0]);
        upper_odd = add_products(upper_odd, upper, weights[count]);
        lower_even = add_products(lower_even, lower, weights[0]);
        lower_odd = add_products(lower_odd, lower, weights[count]);
      }
    }
  }
  return make_int4(total_of(upper_even), total_of(upper_odd), total_of(lower_even),
                   total_of(lower_odd));
}

#endif

// `at` counts channels from the start of the output.
DEVICE void store_channels(GLOBAL uchar* output, int at, int is_last, int even_total, int odd_total,
                           ChannelScale even, ChannelScale odd) {
  even_total += even.bias;
  odd_total += odd.bias;
  if (is_last != 0) {
    ((GLOBAL float2*)output)[at / 2] =
        make_float2(output_of(even_total, even.multiplier), output_of(odd_total, odd.multiplier));
  } else {
    ((GLOBAL ushort*)output)[at / 2] =
        (ushort)(activation_of(even_total, even.multiplier, even.limit) |
                 activation_of(odd_total, odd.multiplier, odd.limit) << 8);
  }
}

DEVICE ChannelScale read_scale(GLOBAL const uint4* parameters, int at) {
  const uint4 words = parameters[at];
  const ChannelScale scale = {(int)words.x, (int)words.y, (int)words.z, 0};
  return scale;
}

// Groups are by column, by row, and by image and channel.
ROOMY_KERNEL(WARP_THREADS, TILE_CHANNELS / WARP_CHANNELS, 8)
void convolve(GLOBAL const uint4* input, GLOBAL const uint4* parameters, Convolution layer,
              GLOBAL uchar* output) {
  const uint channel_tiles = (uint)layer.channels / TILE_CHANNELS;
  const int image = (int)((uint)group_z() / channel_tiles);
  const int warp_channel =
      (int)((uint)group_z() % channel_tiles) * TILE_CHANNELS + local_y() * WARP_CHANNELS;
  const int channel = warp_channel + 2 * (local_x() % QUAD);
  const int x = group_x() * TILE_WIDTH + local_x() / QUAD;
  const int y = group_y() * TILE_HEIGHT;

  const ChannelScale even = read_scale(parameters, layer.scales_at + channel);
  const ChannelScale odd = read_scale(parameters, layer.scales_at + channel + 1);
  const Window window = {
      input + image * layer.input_height * layer.input_width * layer.pixel_vectors,
      x * layer.stride - layer.padding, y * layer.stride - layer.padding};
  GLOBAL const uint4* filters =
      parameters + layer.weights_at + warp_channel * filter_vectors(layer);
  const int4 totals = filter_totals(window, layer, filters, x < layer.width);

  if (x >= layer.width) return;
  const int at = ((image * layer.height + y) * layer.width + x) * layer.channels + channel;
  store_channels(output, at, layer.is_last, totals.x, totals.y, even, odd);
  if (y + 1 >= layer.height) return;
  store_channels(output, at + layer.width * layer.channels, layer.is_last, totals.z, totals.w, even,
                 odd);
}
