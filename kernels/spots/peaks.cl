// The launches that find the peaks in the scale space, in their order. spots_cpu.cpp does the same
// arithmetic.

#define NOISE_LOADS 12
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

// One group to a level. It also empties the list of peaks.
KERNEL(NOISE_THREADS, 1)
void measure_noise(GLOBAL const float* RESTRICT planes, GLOBAL const Level* RESTRICT levels,
                   GLOBAL Noise* RESTRICT noise, GLOBAL int* RESTRICT peak_count) {
  SHARED int histogram[HISTOGRAM_SIZE];
  SHARED float quantiles[QUANTILES];
  GLOBAL const Level* level = levels + group_x();
  for (int bin = local_x(); bin < HISTOGRAM_SIZE; bin += NOISE_THREADS) histogram[bin] = 0;
  group_barrier();
  const int step_x = noise_step(level->sharp.width);
  const int step_y = noise_step(level->sharp.height);
  const int columns = (level->sharp.width + step_x - 1) / step_x;
  const int count = columns * ((level->sharp.height + step_y - 1) / step_y);
  NO_UNROLL for (int first = local_x(); first < count; first += NOISE_LOADS * NOISE_THREADS) {
    float responses[NOISE_LOADS];
    UNROLL for (int i = 0; i < NOISE_LOADS; ++i) {
      const uint at = min(first + i * NOISE_THREADS, count - 1);
      responses[i] = response_at(planes, level, at % columns * step_x, at / columns * step_y);
    }
    UNROLL for (int i = 0; i < NOISE_LOADS; ++i) {
      if (first + i * NOISE_THREADS >= count || responses[i] == 0.0f) continue;
      atomic_add_local(histogram + noise_bin(responses[i]), 1);
    }
  }
  group_barrier();
  if (local_x() < NOISE_BINS / BINS_PER_BLOCK) sum_block(histogram, local_x());
  group_barrier();
  const int total = histogram_total(histogram);
  if (local_x() < QUANTILES) quantiles[local_x()] = quantile(histogram, total, local_x());
  group_barrier();
  if (local_x() == 0) noise[group_x()] = noise_of(quantiles, total);
  if (global_x() == 0) *peak_count = 0;
}

// A row of a patch, and the sample on either side. Beyond the plane, the edge is repeated.
typedef struct {
  float at[PATCH_COLUMNS + 2];
} PatchRow;

DEVICE PatchRow patch_responses(GLOBAL const float* RESTRICT planes, Plane sharp, Plane blurred,
                                int left, int y) {
  GLOBAL const float* from = planes + index_in(sharp, 0, clamp(y, 0, sharp.height - 1));
  GLOBAL const float* minus = from + (blurred.start - sharp.start);
  const int before = max(left - 1, 0);
  const int after = min(left + PATCH_COLUMNS, sharp.width - 1);
  const float4 a = *(GLOBAL const float4*)(from + left);
  const float4 b = *(GLOBAL const float4*)(minus + left);
  PatchRow row = {{from[before] - minus[before], a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w,
                   from[after] - minus[after]}};
  UNROLL for (int i = 1; i < PATCH_COLUMNS; ++i) {
    if (left + i >= sharp.width) row.at[i + 1] = row.at[PATCH_COLUMNS + 1];
  }
  return row;
}

// A bit for each sample of a patch that is above the threshold, and below none next to it.
DEVICE uint patch_maxima(GLOBAL const float* RESTRICT planes, Plane sharp, Plane blurred, int left,
                         int top, float threshold) {
  PatchRow rows[PATCH_ROWS + 2];
  UNROLL for (int y = 0; y < PATCH_ROWS + 2; ++y) {
    rows[y] = patch_responses(planes, sharp, blurred, left, top + y - 1);
  }
  uint maxima = 0;
  UNROLL for (int y = 0; y < PATCH_ROWS; ++y) {
    float highest[PATCH_COLUMNS + 2];
    UNROLL for (int x = 0; x < PATCH_COLUMNS + 2; ++x) {
      highest[x] = fmax(fmax(rows[y].at[x], rows[y + 1].at[x]), rows[y + 2].at[x]);
    }
    UNROLL for (int x = 0; x < PATCH_COLUMNS; ++x) {
      const float response = rows[y + 1].at[x + 1];
      const float rival = fmax(fmax(highest[x], highest[x + 1]), highest[x + 2]);
      if (response > threshold && response >= rival) maxima |= 1u << (y * PATCH_COLUMNS + x);
    }
  }
  return maxima;
}

// The number of bits below the lowest that is set.
DEVICE int lowest_bit(uint bits) {
  return (int)(as_uint((float)(bits & (0u - bits))) >> MANTISSA_BITS) - EXPONENT_BIAS;
}

// The patches that a group searches.
typedef struct {
  int level;
  int level_start;  // In `strongest`.
  int first_patch;  // From there.
} SearchGroup;

// A thread searches one patch, unless nothing in it is strong enough. `peaks` has room for as many
// as there can be.
KERNEL(SEARCH_THREADS, 1)
void find_peaks(GLOBAL const float* RESTRICT planes, GLOBAL const Level* RESTRICT levels,
                GLOBAL const Noise* RESTRICT noise, Search search,
                GLOBAL const SearchGroup* RESTRICT groups, GLOBAL const float* RESTRICT strongest,
                GLOBAL Peak* RESTRICT peaks, GLOBAL int* RESTRICT peak_count) {
  const SearchGroup group = groups[group_x()];
  const int patch = group.first_patch + local_x();
  const int index = group.level;
  const Plane plane = levels[index].blurred;
  const int left = patch % patches_in_row(plane) * PATCH_COLUMNS;
  const int top = patch / patches_in_row(plane) * PATCH_ROWS;
  if (left >= plane.width || top >= plane.height) return;
  const float threshold = level_threshold(levels, noise, search, index);
  if (strongest[group.level_start + patch] <= threshold) return;

  uint maxima = patch_maxima(planes, levels[index].sharp, plane, left, top, threshold);
  NO_UNROLL for (; maxima != 0; maxima &= maxima - 1) {
    const int x = left + lowest_bit(maxima) % PATCH_COLUMNS;
    const int y = top + lowest_bit(maxima) / PATCH_COLUMNS;
    if (x >= plane.width || y >= plane.height) continue;
    const Peak peak = {response_at(planes, levels + index, x, y), index_in(plane, x, y)};
    if (is_peak(planes, levels, noise, search, index, x, y, peak)) {
      peaks[atomic_add_global(peak_count, 1)] = peak;
    }
  }
}

// If there are more than `capacity` peaks, it copies the strongest to `chosen`. The rank of the
// weakest of those is found digit by digit. It is one group, and also empties the cells.
KERNEL(DIGITS, 1)
void choose_peaks(GLOBAL const Peak* RESTRICT peaks, GLOBAL const int* RESTRICT peak_count,
                  int capacity, GLOBAL Peak* RESTRICT chosen, GLOBAL int* RESTRICT cells,
 int cell_count) {
  SHARED int histogram[DIGITS];
  SHARED uint64 least_rank;
  SHARED int room;
  SHARED int chosen_count;
  for (int i = local_x(); i < cell_count; i += DIGITS) cells[i] = 0;
  const int count = *peak_count;
  if (count <= capacity) return;
  if (local_x() == 0) {
    least_rank = 0;
    room = capacity;
    chosen_count = 0;
  }
  for (int shift = 64 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
    histogram[local_x()] = 0;
    group_barrier();
    for (int i = local_x(); i < count; i += DIGITS) {
      const uint64 digit = (peak_rank(peaks[i]) ^ least_rank) >> shift;
      if (digit < DIGITS) atomic_add_local(histogram + digit, 1);
    }
    group_barrier();
    if (local_x() == 0) {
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
