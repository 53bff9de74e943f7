// Radial symmetry over a pyramid. Each centre gathers the gradients on two rings around it, which
// needs no atomics, and the strongest peaks become seeds. `at` points into an atlas of floats.

#define OPENING_REACH 2
#define RING_POINTS 16

DEVICE float ring_radius(int ring) { return ring == 0 ? 3.0f : 4.25f; }

// A minimum and then a maximum wipe out reflections, whose edges would outvote a faint pupil's.
DEVICE float extreme_around(GLOBAL const float* RESTRICT at, int stride, bool lowest) {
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
                           GLOBAL float* RESTRICT unit_x, GLOBAL float* RESTRICT unit_y,
                           GLOBAL float* RESTRICT strength) {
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
DEVICE float symmetry(GLOBAL const float* RESTRICT unit_x, GLOBAL const float* RESTRICT unit_y,
                      GLOBAL const float* RESTRICT strength, int stride, int ring) {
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

#ifndef FOVEA_HOST

// Level 0, margin included. Columns are summed first, as on the CPU.
KERNEL(32, 4)
void shrink_frame(GLOBAL const uchar* RESTRICT frame, Plane plane, float sign,
                  GLOBAL float* RESTRICT shrunk, Pyramid pyramid) {
  const Level level = pyramid.levels[0];
  const int x = global_x() - LEVEL_MARGIN;
  const int y = global_y() - LEVEL_MARGIN;
  if (x >= level.width + LEVEL_MARGIN || y >= level.height + LEVEL_MARGIN) return;
  const int left = pyramid.left + clamp(x, 0, level.width - 1) * pyramid.shrink;
  const int top = pyramid.top + clamp(y, 0, level.height - 1) * pyramid.shrink;
  float sum = 0.0f;
  for (int i = 0; i < pyramid.shrink; ++i) {
    float column = 0.0f;
    for (int j = 0; j < pyramid.shrink; ++j) {
      column += read_sample(row_of(frame, plane, top + j), left + i, SAMPLE_BYTES);
    }
    sum += column;
  }
  shrunk[level.origin + y * pyramid.stride + x] =
      sum * (sign / (float)(pyramid.shrink * pyramid.shrink));
}

// Over level 0 and `margin` pixels around it.
KERNEL(32, 4)
void take_extremes(GLOBAL const float* RESTRICT from, GLOBAL float* RESTRICT to, Pyramid pyramid,
                   int margin, int lowest) {
  const Level level = pyramid.levels[0];
  const int x = global_x() - margin;
  const int y = global_y() - margin;
  if (x >= level.width + margin || y >= level.height + margin) return;
  const int index = level.origin + y * pyramid.stride + x;
  to[index] = extreme_around(from + index, pyramid.stride, lowest != 0);
}

// Also into the margin, where the pixel is on the level's edge.
DEVICE void store_with_margin(GLOBAL float* image, int stride, Level level, int x, int y,
                              float value) {
  const int last_x = x == level.width - 1 ? x + 1 : x;
  const int last_y = y == level.height - 1 ? y + 1 : y;
  for (int row = y == 0 ? -1 : y; row <= last_y; ++row) {
    for (int column = x == 0 ? -1 : x; column <= last_x; ++column)
      image[level.origin + row * stride + column] = value;
  }
}

// Makes the HALVINGS levels from `first` on. A group keeps its square of each for the next.
KERNEL(HALVING_SIDE, HALVING_SIDE)
void halve_levels(GLOBAL float* image, Pyramid pyramid, int first) {
  SHARED float squares[HALVINGS][HALVING_SIDE][HALVING_SIDE];
  const int i = local_x();
  const int j = local_y();
  UNROLL for (int step = 0; step < HALVINGS; ++step) {
    const Level level = pyramid.levels[min(first + step, MAX_LEVELS - 1)];
    const int side = HALVING_SIDE >> step;
    const int x = group_x() * side + i;
    const int y = group_y() * side + j;
    if (first + step < pyramid.level_count && max(i, j) < side && x < level.width &&
        y < level.height) {
      float value;
      if (step == 0) {
        value = halve(image + pyramid.levels[first - 1].origin, pyramid.stride, level, x, y);
      } else {
        LOCAL const float* at = &squares[step - 1][2 * j][2 * i];
        value = mean_of_four(at[0], at[1], at[HALVING_SIDE], at[HALVING_SIDE + 1]);
      }
      squares[step][j][i] = value;
      store_with_margin(image, pyramid.stride, level, x, y, value);
    }
    group_barrier();
  }
}

// `gradients` is three atlases, whose margins stay 0.
KERNEL(32, 4)
void find_gradients(GLOBAL const float* RESTRICT image, GLOBAL float* RESTRICT gradients,
                    Pyramid pyramid) {
  const Level level = pyramid.levels[group_z()];
  if (global_x() >= level.width || global_y() >= level.height) return;
  const int index = level.origin + global_y() * pyramid.stride + global_x();
  GLOBAL float* to = gradients + index;
  store_gradient(image + index, pyramid.stride, to, to + pyramid.floats, to + 2 * pyramid.floats);
}

KERNEL(32, 4)
void score_rings(GLOBAL const float* RESTRICT gradients, GLOBAL float* RESTRICT scores,
                 Pyramid pyramid) {
  const Level level = pyramid.levels[group_z()];
  if (global_x() >= level.width || global_y() >= level.height) return;
  const int index = level.origin + global_y() * pyramid.stride + global_x();
  GLOBAL const float* at = gradients + index;
  UNROLL for (int ring = 0; ring < RINGS; ++ring) {
    scores[ring * pyramid.floats + index] =
        symmetry(at, at + pyramid.floats, at + 2 * pyramid.floats, pyramid.stride, ring);
  }
}

// As tile_peak(), with a row of threads for each tile. `keys` gets the scores' bits.
KERNEL(PEAK_LANES, PEAK_TILES)
void find_peaks(GLOBAL const float* RESTRICT scores, GLOBAL const float* RESTRICT image,
                GLOBAL Seed* RESTRICT peaks, GLOBAL int* RESTRICT keys, Pyramid pyramid) {
  SHARED float bests[PEAK_TILES][PEAK_LANES];
  SHARED int places[PEAK_TILES][PEAK_LANES];
  const int number = group_x() * PEAK_TILES + local_y();
  int level_index = 0;
  while (pyramid.levels[level_index].first_peak > number) ++level_index;
  const Level level = pyramid.levels[level_index];
  const int tile_row = (number - level.first_peak) / level.tiles_x;
  const int ring = tile_row / level.tiles_y;
  const int left = (number - level.first_peak) % level.tiles_x * pyramid.tile;
  const int top = tile_row % level.tiles_y * pyramid.tile;
  const int width = min(pyramid.tile, level.width - left);
  const int pixels = ring < RINGS ? width * min(pyramid.tile, level.height - top) : 0;
  scores += ring * pyramid.floats;

  float best = 0.0f;
  int place = 0;
  for (int i = local_x(); i < pixels; i += PEAK_LANES) {
    GLOBAL const float* at =
        scores + (level.origin + (top + i / width) * pyramid.stride + left + i % width);
    if (is_peak(at, pyramid.stride) && at[0] > best) {
      best = at[0];
      place = i;
    }
  }
  bests[local_y()][local_x()] = best;
  places[local_y()][local_x()] = place;
  group_barrier();
  if (local_x() != 0 || number >= pyramid.peak_count) return;
  UNROLL for (int lane = 1; lane < PEAK_LANES; ++lane) {
    const float other = bests[local_y()][lane];
    const int other_place = places[local_y()][lane];
    if (other > best || (other == best && other_place < place)) {
      best = other;
      place = other_place;
    }
  }
  Seed seed = {0.0f};
  if (best > 0.0f) {
    seed = place_seed(scores, image, pyramid, level_index, ring, left + place % width,
                      top + place / width);
  }
  peaks[number] = seed;
  keys[number] = (int)as_uint(best);
}

// One lane's share of the count of peaks that are ahead of peak `number`, in a block of them.
DEVICE int count_ahead(GLOBAL const int* RESTRICT keys, int block, int number, int key) {
  int ahead = 0;
  UNROLL for (int row = 0; row < RANK_BLOCK; row += RANK_LANES) {
    const int other = block + row + local_x();
    ahead += (int)(keys[other] + (int)(other < number) > key);
  }
  return ahead;
}

DEVICE int sum_over_lanes(LOCAL int* counts, int count) {
  counts[local_x()] = count;
  group_barrier();
  int sum = 0;
  UNROLL for (int lane = 0; lane < RANK_LANES; ++lane) sum += counts[lane];
  return sum;
}

// Each peak counts those ahead of it, with a row of threads, and so finds its own place among the
// best. The first block has the coarse levels, whose peaks alone put most others out of the
// running. `keys` is padded with zeros to whole blocks.
KERNEL(RANK_LANES, RANK_PEAKS)
void rank_peaks(GLOBAL const Seed* RESTRICT peaks, GLOBAL const int* RESTRICT keys, int count,
                GLOBAL Seed* RESTRICT seeds) {
  SHARED int counts[2][RANK_PEAKS][RANK_LANES];
  const int number = group_x() * RANK_PEAKS + local_y();
  const int key = keys[number];
  int ahead = sum_over_lanes(counts[0][local_y()], count_ahead(keys, 0, number, key));
  const int end = ahead < MAX_SEEDS ? count : 0;
  int more = 0;
  for (int block = RANK_BLOCK; block < end; block += RANK_BLOCK)
    more += count_ahead(keys, block, number, key);
  ahead += sum_over_lanes(counts[1][local_y()], more);
  // Word by word, which makes one write if the seeds are across the bus.
  if (number < count && ahead < MAX_SEEDS && local_x() < (int)(sizeof(Seed) / sizeof(float))) {
    GLOBAL const float* words = (GLOBAL const float*)(peaks + number);
    ((GLOBAL float*)(seeds + ahead))[local_x()] = words[local_x()];
  }
}

#endif
