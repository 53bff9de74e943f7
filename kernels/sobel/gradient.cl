// The Sobel gradient of four adjacent pixels, for samples of INPUT_BYTES.

// Pixels x - 1 to x + 4 of one row.
typedef struct {
  float at[6];
} Neighbours;

// Threads at the edges run the same instructions as all others, so no warp diverges.
DEVICE Neighbours load_neighbours(GLOBAL const uchar* RESTRICT in, FilterShape shape, int x,
                                  int y) {
  const int source_y = near_border_index(y, shape.height, shape.border);
  const int before = near_border_index(x - 1, shape.width, shape.border);
  const int after = near_border_index(min(x + 4, shape.width), shape.width, shape.border);
  GLOBAL const uchar* row = in + max(source_y, 0) * shape.in_stride;

  Neighbours pixels;
  spread(load_samples(row + x * INPUT_BYTES, INPUT_BYTES, border_mask(source_y)), pixels.at + 1);
  pixels.at[0] =
      load_sample(row + max(before, 0) * INPUT_BYTES, INPUT_BYTES, border_mask(source_y | before));
  pixels.at[5] =
      load_sample(row + max(after, 0) * INPUT_BYTES, INPUT_BYTES, border_mask(source_y | after));
  // Where the row ends among the four, the border takes the place of the padding.
  UNROLL for (int i = 1; i < 4; ++i) {
    if (x + i == shape.width) pixels.at[i + 1] = pixels.at[5];
  }
  return pixels;
}

// Of pixel x + i. The CPU code adds in the same order, so float images get the same bits.
DEVICE float2 gradient_at(Neighbours above, Neighbours middle, Neighbours below, int i) {
  const float outer_x = (above.at[i + 2] - above.at[i]) + (below.at[i + 2] - below.at[i]);
  const float outer_y = (below.at[i] - above.at[i]) + (below.at[i + 2] - above.at[i + 2]);
  return make_float2(fma(2.0f, middle.at[i + 2] - middle.at[i], outer_x),
                     fma(2.0f, below.at[i + 1] - above.at[i + 1], outer_y));
}

#define COMPONENT_MAGNITUDE 0
#define COMPONENT_X 1
#define COMPONENT_Y 2

DEVICE float component_of(float2 gradient, int component) {
  const float magnitude = fast_sqrt(fma(gradient.x, gradient.x, gradient.y * gradient.y));
  return component == COMPONENT_X ? gradient.x : component == COMPONENT_Y ? gradient.y : magnitude;
}
