// Radial symmetry over a pyramid. Each centre gathers the gradients on two rings around it, which
// needs no atomics, and the strongest peaks become seeds. `at` points into an atlas of floats.

#define OPENING_REACH 2
#define RING_POINTS 16

DEVICE float ring_radius(int ring) { return ring == 0 ? 3.0f : 4.25f; }

// A minimum and then a maximum wipe out reflections, whose edges would outvote a faint pupil's.
DEVICE float extreme_around(LOCAL const float* RESTRICT at, int stride, bool lowest) {
  float value = at[0];
  UNROLL for (int y = -OPENING_REACH; y <= OPENING_REACH; ++y) {
    UNROLL for (int x = -OPENING_REACH; x <= OPENING_REACH; ++x) {
      value = lowest ? fmin(value, at[y * stride + x]) : fmax(value, at[y * stride + x]);
    }
  }
  return value;
}

DEVICE float mean_of_four(float a, float b, float c, float d) {
  return ((a + b) + (c + d)) * 0.25f;
}

// Pixel (x, y) of `level`, which may lie in its margin, from the level before it.
DEVICE float halve(GLOBAL const float* RESTRICT finer, int stride, Level level, int x, int y) {
  GLOBAL const float* at =
      finer + 2 * (clamp(y, 0, level.height - 1) * stride + clamp(x, 0, level.width - 1));
  return mean_of_four(at[0], at[1], at[stride], at[stride + 1]);
}

// The Sobel gradient's direction, and the root of its size, so that faint edges still count.
DEVICE void store_gradient(GLOBAL const float* RESTRICT at, int stride,
                           LOCAL float* RESTRICT unit_x, LOCAL float* RESTRICT unit_y,
                           LOCAL float* RESTRICT strength) {
  const float falling = at[stride + 1] - at[-stride - 1];
  const float rising = at[-stride + 1] - at[stride - 1];
  const float x = (falling + rising) + 2.0f * (at[1] - at[-1]);
  const float y = (falling - rising) + 2.0f * (at[stride] - at[-stride]);
  const float size = sqrt(x * x + y * y);
  const float inverse = 1.0f / fmax(size, 1e-15f);
  *unit_x = x * inverse;
  *unit_y = y * inverse;
  *strength = sqrt(size);
}

// High where the gradients all around the ring point outwards.
DEVICE float symmetry(LOCAL const float* RESTRICT unit_x, LOCAL const float* RESTRICT unit_y,
                      LOCAL const float* RESTRICT strength, int stride, int ring) {
  const int quadrant_x[RINGS][4] = {{3, 3, 2, 1}, {4, 4, 3, 2}};
  const int quadrant_y[RINGS][4] = {{0, 1, 2, 3}, {0, 2, 3, 4}};
  float agreement = 0.0f;
  float weighted = 0.0f;
  UNROLL for (int point = 0; point < RING_POINTS; ++point) {
    const int along = quadrant_x[ring][point % 4];
    const int across = quadrant_y[ring][point % 4];
    const int half_turn = point < RING_POINTS / 2 ? 1 : -1;
    const int x = half_turn * (point % 8 < 4 ? along : -across);
    const int y = half_turn * (point % 8 < 4 ? across : along);
    const float length = sqrt((float)(x * x + y * y));
    const int offset = y * stride + x;
    const float cosine =
        fmax(unit_x[offset] * ((float)x / length) + unit_y[offset] * ((float)y / length), 0.0f);
    const float vote = cosine * cosine * cosine;
    agreement += vote;
    weighted += vote * strength[offset];
  }
  return agreement * agreement * weighted;
}

DEVICE bool is_peak(GLOBAL const float* at, int stride) {
  float around = fmax(at[-1], at[1]);
  UNROLL for (int x = -1; x <= 1; ++x) around = fmax(around, fmax(at[x - stride], at[x + stride]));
  return at[0] >= around;
}

// `at` is the peak in the map of scores, and `image` the same pixel of the pyramid.
DEVICE Seed seed_at(GLOBAL const float* at, GLOBAL const float* image, int stride, int x, int y) {
  const float left = at[-stride - 1] + at[-1] + at[stride - 1];
  const float right = at[-stride + 1] + at[1] + at[stride + 1];
  const float above = at[-stride - 1] + at[-stride] + at[-stride + 1];
  const float below = at[stride - 1] + at[stride] + at[stride + 1];
  const float total = above + below + (at[-1] + at[0] + at[1]);
  Seed seed;
  seed.score = at[0];
  seed.x = (float)x + (right - left) / total;
  seed.y = (float)y + (below - above) / total;
  seed.level = fmin(fmin(image[0], fmin(image[-1], image[1])), fmin(image[-stride], image[stride]));
  return seed;
}

// The same in the frame's pixels. `scores` is that ring's atlas.
DEVICE Seed place_seed(GLOBAL const float* scores, GLOBAL const float* image, Pyramid pyramid,
                       int level_index, int ring, int x, int y) {
  const int index = pyramid.levels[level_index].origin + y * pyramid.stride + x;
  const float size = (float)(pyramid.shrink << level_index);
  Seed seed = seed_at(scores + index, image + index, pyramid.stride, x, y);
  seed.x = (seed.x + 0.5f) * size - 0.5f + (float)pyramid.left;
  seed.y = (seed.y + 0.5f) * size - 0.5f + (float)pyramid.top;
  seed.radius = ring_radius(ring) * size;
  return seed;
}

// The best peak of one ring in one tile, if it beats `least`. `scores` is that ring's atlas.
DEVICE Seed tile_peak(GLOBAL const float* scores, GLOBAL const float* image, Pyramid pyramid,
                      int level_index, int ring, int tile_x, int tile_y, float least) {
  const Level level = pyramid.levels[level_index];
  const int end_x = min((tile_x + 1) * pyramid.tile, level.width);
  const int end_y = min((tile_y + 1) * pyramid.tile, level.height);
  float best = least;
  int best_x = 0;
  int best_y = 0;
  for (int y = tile_y * pyramid.tile; y < end_y; ++y) {
    for (int x = tile_x * pyramid.tile; x < end_x; ++x) {
      GLOBAL const float* at = scores + (level.origin + y * pyramid.stride + x);
      if (at[0] > best && is_peak(at, pyramid.stride)) {
        best = at[0];
        best_x = x;
        best_y = y;
      }
    }
  }
  const Seed none = {0.0f};
  if (best == least) return none;
  return place_seed(scores, image, pyramid, level_index, ring, best_x, best_y);
}
