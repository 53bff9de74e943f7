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

// Pixel (x, y) of `level`, which may lie in its margin, from the level before it.
DEVICE float halve(GLOBAL const float* RESTRICT finer, int stride, Level level, int x, int y) {
  GLOBAL const float* at =
      finer + 2 * (clamp(y, 0, level.height - 1) * stride + clamp(x, 0, level.width - 1));
  return ((at[0] + at[1]) + (at[stride] + at[stride + 1])) * 0.25f;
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
  Seed seed = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  if (best == least) return seed;
  const int index = level.origin + best_y * pyramid.stride + best_x;
  const float size = (float)(pyramid.shrink << level_index);
  seed = seed_at(scores + index, image + index, pyramid.stride, best_x, best_y);
  seed.x = (seed.x + 0.5f) * size - 0.5f + (float)pyramid.left;
  seed.y = (seed.y + 0.5f) * size - 0.5f + (float)pyramid.top;
  seed.radius = ring_radius(ring) * size;
  return seed;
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

KERNEL(32, 4)
void halve_level(GLOBAL float* image, int stride, Level finer, Level level) {
  const int x = global_x() - 1;
  const int y = global_y() - 1;
  if (x > level.width || y > level.height) return;
  image[level.origin + y * stride + x] = halve(image + finer.origin, stride, level, x, y);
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

KERNEL(16, 4)
void find_peaks(GLOBAL const float* RESTRICT scores, GLOBAL const float* RESTRICT image,
                GLOBAL Seed* RESTRICT peaks, Pyramid pyramid) {
  const int level_index = group_z() / RINGS;
  const int ring = group_z() % RINGS;
  const Level level = pyramid.levels[level_index];
  if (global_x() >= level.tiles_x || global_y() >= level.tiles_y) return;
  peaks[level.first_peak + (ring * level.tiles_y + global_y()) * level.tiles_x + global_x()] =
      tile_peak(scores + ring * pyramid.floats, image, pyramid, level_index, ring, global_x(),
                global_y(), 0.0f);
}

#define RANK_THREADS 128

// Each peak counts those ahead of it, and so finds its own place among the best.
KERNEL(RANK_THREADS, 1)
void rank_peaks(GLOBAL const Seed* RESTRICT peaks, int count, GLOBAL Seed* RESTRICT seeds) {
  SHARED float others[RANK_THREADS];
  const int index = global_x();
  const float score = index < count ? peaks[index].score : -1.0f;
  int ahead = 0;
  for (int first = 0; first < count; first += RANK_THREADS) {
    others[local_x()] = first + local_x() < count ? peaks[first + local_x()].score : -1.0f;
    group_barrier();
    for (int i = 0; i < RANK_THREADS; ++i) {
      ahead += others[i] > score || (others[i] == score && first + i < index) ? 1 : 0;
    }
    group_barrier();
  }
  if (index < count && ahead < MAX_SEEDS) seeds[ahead] = peaks[index];
}

#endif
