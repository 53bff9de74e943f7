// The launches of the spots stage, in their order. spots_cpu.cpp does the same arithmetic.

#define GROUP_THREADS (THREADS_X * THREADS_Y)
#define HALO_WIDTH (THREADS_X + 2 * BLUR_RADIUS)
#define HALO_HEIGHT (TILE_ROWS + 2 * BLUR_RADIUS)
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

// Four samples to a thread.
KERNEL(THREADS_X, THREADS_Y)
void load_frame(GLOBAL const uchar* RESTRICT in, int in_stride, GLOBAL float* RESTRICT planes,
                Plane frame, float sign) {
  const int x = 4 * global_x();
  const int y = global_y();
  if (x >= frame.width || y >= frame.height) return;
  const float4 samples = load_samples(in + y * in_stride + x * INPUT_BYTES, INPUT_BYTES, ~0u);
  *(GLOBAL float4*)(planes + index_in(frame, x, y)) =
      make_float4(sign * usable_sample(samples.x), sign * usable_sample(samples.y),
                  sign * usable_sample(samples.z), sign * usable_sample(samples.w));
}

// Weighing differences from the centre keeps flat parts exactly flat.
DEVICE float blur_at(LOCAL const float* centre, int step, const float* taps) {
  const float twice = centre[0] + centre[0];
  float change = 0.0f;
  UNROLL for (int i = 1; i <= BLUR_RADIUS; ++i) {
    change += taps[i - 1] * ((centre[-i * step] + centre[i * step]) - twice);
  }
  return centre[0] + change;
}

// A group makes a tile of THREADS_X by TILE_ROWS: down the columns first, then along the rows.
KERNEL(THREADS_X, THREADS_Y)
void blur_level(GLOBAL float* planes, Level level) {
  SHARED float tile[HALO_HEIGHT * HALO_WIDTH];
  SHARED float columns[TILE_ROWS * HALO_WIDTH];
  const Plane sharp = level.sharp;
  const float taps[BLUR_RADIUS] = {level.taps[0], level.taps[1], level.taps[2], level.taps[3]};
  const int thread = local_y() * THREADS_X + local_x();
  const int left = group_x() * THREADS_X;
  const int top = group_y() * TILE_ROWS;

  for (int i = thread; i < HALO_HEIGHT * HALO_WIDTH; i += GROUP_THREADS) {
    tile[i] = planes[index_in(sharp, reflect(left + i % HALO_WIDTH - BLUR_RADIUS, sharp.width),
                              reflect(top + i / HALO_WIDTH - BLUR_RADIUS, sharp.height))];
  }
  group_barrier();
  for (int i = thread; i < TILE_ROWS * HALO_WIDTH; i += GROUP_THREADS) {
    columns[i] = blur_at(tile + BLUR_RADIUS * HALO_WIDTH + i, HALO_WIDTH, taps);
  }
  group_barrier();
  const int x = global_x();
  for (int row = local_y(); row < TILE_ROWS; row += THREADS_Y) {
    const int y = top + row;
    if (x >= sharp.width || y >= sharp.height) break;
    const float value = blur_at(columns + row * HALO_WIDTH + BLUR_RADIUS + local_x(), 1, taps);
    planes[index_in(level.blurred, x, y)] = value;
    if (level.halved.width > 0 && (x | y) % 2 == 0) {
      planes[index_in(level.halved, x / 2, y / 2)] = value;
    }
  }
}

// One group to a level. It also empties the list of peaks.
KERNEL(GROUP_THREADS, 1)
void measure_noise(GLOBAL const float* RESTRICT planes, GLOBAL const Level* RESTRICT levels,
                   GLOBAL Noise* RESTRICT noise, GLOBAL int* RESTRICT peak_count) {
  SHARED int histogram[HISTOGRAM_SIZE];
  GLOBAL const Level* level = levels + group_x();
  for (int bin = local_x(); bin < HISTOGRAM_SIZE; bin += GROUP_THREADS) histogram[bin] = 0;
  group_barrier();
  const int step_x = noise_step(level->sharp.width);
  const int step_y = noise_step(level->sharp.height);
  const int columns = (level->sharp.width + step_x - 1) / step_x;
  const int rows = (level->sharp.height + step_y - 1) / step_y;
  for (int i = local_x(); i < columns * rows; i += GROUP_THREADS) {
    const float response = response_at(planes, level, i % columns * step_x, i / columns * step_y);
    if (response == 0.0f) continue;
    atomic_add_local(histogram + noise_bin(response), 1);
    atomic_add_local(histogram + block_of(noise_bin(response)), 1);
  }
  group_barrier();
  if (local_x() == 0) noise[group_x()] = noise_of(histogram);
  if (global_x() == 0) *peak_count = 0;
}

// A group searches a tile of one level. `peaks` has room for as many as there can be.
KERNEL(THREADS_X, THREADS_Y)
void find_peaks(GLOBAL const float* RESTRICT planes, GLOBAL const Level* RESTRICT levels,
                GLOBAL const Noise* RESTRICT noise, Search search, GLOBAL Peak* RESTRICT peaks,
                GLOBAL int* RESTRICT peak_count) {
  const int index = search.first_level + group_z();
  const Plane plane = levels[index].blurred;
  const int x = global_x();
  const int top = group_y() * TILE_ROWS;
  if (x >= plane.width || top >= plane.height) return;
  const float threshold = level_threshold(levels, noise, search, index);
  for (int y = top + local_y(); y < min(top + TILE_ROWS, plane.height); y += THREADS_Y) {
    const Peak peak = {response_at(planes, levels + index, x, y), index_in(plane, x, y)};
    if (peak.response > threshold && is_peak(planes, levels, noise, search, index, x, y, peak)) {
      peaks[atomic_add_global(peak_count, 1)] = peak;
    }
  }
}

// Copies the `capacity` strongest peaks to `chosen`. If there are more, the rank of the weakest of
// those is found digit by digit. It is one group.
KERNEL(DIGITS, 1)
void choose_peaks(GLOBAL const Peak* RESTRICT peaks, GLOBAL const int* RESTRICT peak_count,
                  int capacity, GLOBAL Peak* RESTRICT chosen) {
  SHARED int histogram[DIGITS];
  SHARED uint64 least_rank;
  SHARED int room;
  SHARED int chosen_count;
  const int count = *peak_count;
  if (local_x() == 0) {
    least_rank = 0;
    room = capacity;
    chosen_count = 0;
  }
  const int contested = count > capacity ? count : 0;
  for (int shift = 64 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
    histogram[local_x()] = 0;
    group_barrier();
    for (int i = local_x(); i < contested; i += DIGITS) {
      const uint64 digit = (peak_rank(peaks[i]) ^ least_rank) >> shift;
      if (digit < DIGITS) atomic_add_local(histogram + digit, 1);
    }
    group_barrier();
    if (local_x() == 0 && contested > 0) {
      int digit = DIGITS - 1;
      for (; histogram[digit] < room; --digit) room -= histogram[digit];
      least_rank |= (uint64)digit << shift;
    }
    group_barrier();
  }
  for (int i = local_x(); i < count; i += DIGITS) {
    if (peak_rank(peaks[i]) >= least_rank) chosen[atomic_add_local(&chosen_count, 1)] = peaks[i];
  }
}

KERNEL(THREADS_X, 1)
void measure_peaks(GLOBAL const float* RESTRICT planes, GLOBAL const Level* RESTRICT levels,
                   GLOBAL const Noise* RESTRICT noise, Search search,
                   GLOBAL const Peak* RESTRICT chosen, GLOBAL const int* RESTRICT peak_count,
                   GLOBAL Blob* RESTRICT blobs) {
  if (global_x() >= min(*peak_count, search.capacity)) return;
  blobs[global_x()] = measure_peak(planes, levels, noise, search, chosen[global_x()]);
}
