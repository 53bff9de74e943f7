// The scale space: ever wider Gaussian blurs of the frame, which lie one after another in one array
// of floats. A level is the difference of two neighbouring blurs, and a spot is a peak in it.
// The CPU compiles this file too, through portable.hpp.

#define BLUR_RADIUS 4
#define PATCH_COLUMNS 4
#define PATCH_ROWS 8
// The level whose noise bounds that of the coarser ones.
#define NOISE_LEVEL 2
// Noise that was compressed, smoothed or demosaiced is stronger at coarse levels than fine ones
// suggest. Whatever exceeds that by more than one of these factors is taken for a crowd of spots.
// The larger one holds if the level's upper tail is no longer than that of noise, give or take.
#define MAX_NOISE_GROWTH 2.5f
#define MAX_NORMAL_NOISE_GROWTH 8.0f
#define LONGEST_NORMAL_TAIL 1.25f
// The middle 98% of a normal distribution span 1.815 times its middle 80%, and uneven noise spans
// more. A level that spans clearly less, allowing for its number of samples, is full of spots.
#define WIDEST_CROWDED_SPAN 1.7f
#define SPAN_UNCERTAINTY 12.0f
// A clump responds a little more than the spots that it is made of, and must not hide them.
#define COARSER_HANDICAP 0.82f
// Rivals are loaded in squares of this side, so that a GPU waits once for each square.
#define RIVAL_BATCH 3
#define NOISE_GRID 96
// A histogram of responses has four bins to each power of two, for both signs. After them come the
// sums of blocks of bins, which shorten a search.
#define NOISE_BIN_SHIFT 21
#define NOISE_BINS 2048
#define BINS_PER_BLOCK 32
#define HISTOGRAM_SIZE (NOISE_BINS + NOISE_BINS / BINS_PER_BLOCK)
#define MANTISSA_BITS 23
#define EXPONENT_BIAS 127
#define SIGN_BIT 0x80000000u
// Larger samples could overflow. Like NaNs, they count as zero.
#define LARGEST_SAMPLE 1e15f
// Differences below this share of a sample's value are rounding errors.
#define ROUNDING_SHARE 2e-6f

typedef struct {
  int start;  // In floats, as is the stride.
  int stride;
  int width;
  int height;
  int pitch;  // The frame's pixels from one sample to the next.
} Plane;

typedef struct {
  Plane sharp;
  Plane blurred;
  Plane halved;  // Every second sample of `blurred`, if the next level starts an octave.
  Plane base;    // Where its spots are measured.
  float taps[BLUR_RADIUS];  // From `sharp` to `blurred`, at distances 1 and up.
  float base_variance;      // Of the blur that `base` has had, in its own samples.
  float spot_variance;      // Of the Gaussian spot that it responds to most, likewise.
  float noise_gain;         // Its deviation on white noise of deviation 1.
} Level;

typedef struct {
  int levels;
  int first_level;  // Peaks are sought from here to the last level but one.
  int capacity;     // The most peaks that are measured.
  float sign;       // Makes spots bright.
  float threshold;  // In deviations of the noise.
  float least_response;
  float radius_min;
  float radius_max;
} Search;

typedef struct {
  float response;
  int at;  // The index of its sample in the level's `blurred`.
} Peak;

// Of one level in one frame.
typedef struct {
  float deviation;
  float max_growth;
  int crowded;  // If so, `deviation` is that of the spots.
} Noise;

DEVICE float usable_sample(float sample) { return fabs(sample) <= LARGEST_SAMPLE ? sample : 0.0f; }

DEVICE int reflect(int index, int size) { return border_index(index, size, BORDER_REFLECT101); }

// Divides by a plane's pitch, which is a power of two.
DEVICE int in_samples(int pixels, Plane plane) {
  return pixels >> ((int)(as_uint((float)plane.pitch) >> MANTISSA_BITS) - EXPONENT_BIAS);
}

DEVICE int index_in(Plane plane, int x, int y) { return plane.start + y * plane.stride + x; }

// A GPU notes the strongest response in each patch of a level, and then skips those that are weak.
DEVICE int patches_in_row(Plane plane) { return plane.stride / PATCH_COLUMNS; }

DEVICE float response_at(GLOBAL const float* planes, GLOBAL const Level* level, int x, int y) {
  return planes[index_in(level->sharp, x, y)] - planes[index_in(level->blurred, x, y)];
}

// Odd, so that the samples do not keep step with a codec's blocks.
DEVICE int noise_step(int size) { return (size / NOISE_GRID) | 1; }

// Bins are in the order of their values.
DEVICE int noise_bin(float response) {
  const uint bits = as_uint(response);
  return (int)((bits >= SIGN_BIT ? ~bits : bits | SIGN_BIT) >> NOISE_BIN_SHIFT);
}

DEVICE int block_of(int bin) { return NOISE_BINS + bin / BINS_PER_BLOCK; }

// Each block starts at another bin, and so in another bank of local memory.
DEVICE void sum_block(LOCAL int* histogram, int block) {
  int sum = 0;
  UNROLL for (int i = 0; i < BINS_PER_BLOCK; ++i) {
    sum += histogram[block * BINS_PER_BLOCK + (block + i) % BINS_PER_BLOCK];
  }
  histogram[NOISE_BINS + block] = sum;
}

// The quantiles that noise_of() takes, by their percentage.
enum { P01, P05, P10, P35, P65, P90, P95, P99, QUANTILES };

DEVICE int histogram_total(LOCAL const int* histogram) {
  int total = 0;
  for (int block = NOISE_BINS; block < HISTOGRAM_SIZE; ++block) total += histogram[block];
  return total;
}

// The response that a share of the histogram's `total` lie below.
DEVICE float quantile(LOCAL const int* histogram, int total, int which) {
  const float shares[QUANTILES] = {0.01f, 0.05f, 0.1f, 0.35f, 0.65f, 0.9f, 0.95f, 0.99f};
  if (total == 0) return 0.0f;
  int rank = (int)(shares[which] * (float)total);
  int bin = 0;
  for (; rank >= histogram[block_of(bin)]; bin += BINS_PER_BLOCK) rank -= histogram[block_of(bin)];
  for (; rank >= histogram[bin]; ++bin) rank -= histogram[bin];
  const int within = (1 << NOISE_BIN_SHIFT) / histogram[bin] * rank;
  const uint key = ((uint)bin << NOISE_BIN_SHIFT) + (uint)within;
  return as_float(key >= SIGN_BIT ? key ^ SIGN_BIT : ~key);
}

// A level's noise, from the distance between two quantiles. Scattered things of
// either polarity disturb the middle ones least, and a crowd of spots the lower ones. The divisors
// are the same distances in a normal distribution.
DEVICE Noise noise_of(LOCAL const float* quantiles, int total) {
  Noise noise = {0.0f, MAX_NOISE_GROWTH, 0};
  if (total == 0) return noise;
  const float pivot = quantiles[P35];
  noise.deviation = fmin((quantiles[P65] - pivot) / 0.7706f, (pivot - quantiles[P05]) / 1.2595f);
  const float tail = (quantiles[P95] - pivot) / 2.0302f;
  if (tail < LONGEST_NORMAL_TAIL * noise.deviation) noise.max_growth = MAX_NORMAL_NOISE_GROWTH;
  const float outer = quantiles[P99] - quantiles[P01];
  const float inner = quantiles[P90] - quantiles[P10];
  if (outer < (WIDEST_CROWDED_SPAN - SPAN_UNCERTAINTY / sqrt((float)total)) * inner) {
    noise.crowded = 1;
  }
  return noise;
}

// The deviation of level `to`, if that of level `from` is all white noise.
DEVICE float white_deviation(GLOBAL const Level* levels, GLOBAL const Noise* noise, int from,
                             int to) {
  return noise[from].deviation / levels[from].noise_gain * levels[to].noise_gain;
}

// The response that a peak of level `index` must exceed.
DEVICE float level_threshold(GLOBAL const Level* levels, GLOBAL const Noise* noise, Search search,
                             int index) {
  float deviation = noise[index].deviation;
  if (noise[index].crowded != 0) {
    deviation = fmin(deviation, MAX_NOISE_GROWTH * white_deviation(levels, noise, 0, index));
  } else if (index > NOISE_LEVEL) {
    const float if_white = white_deviation(levels, noise, NOISE_LEVEL, index);
    deviation = clamp(deviation, if_white, noise[index].max_growth * if_white);
  }
  return fmax(search.threshold * deviation, search.least_response);
}

// Whether a sample of `level` within `reach` pixels of a pixel of the frame outranks `bar`.
DEVICE bool has_rival(GLOBAL const float* planes, GLOBAL const Level* level, Peak bar, int frame_x,
                      int frame_y, int reach) {
  const Plane plane = level->blurred;
  const int left = in_samples(max(frame_x - reach, 0) + plane.pitch - 1, plane);
  const int top = in_samples(max(frame_y - reach, 0) + plane.pitch - 1, plane);
  const int right = min(in_samples(frame_x + reach, plane), plane.width - 1);
  const int bottom = min(in_samples(frame_y + reach, plane), plane.height - 1);
  bool found = false;
  for (int first_y = top; first_y <= bottom && !found; first_y += RIVAL_BATCH) {
    for (int first_x = left; first_x <= right; first_x += RIVAL_BATCH) {
      UNROLL for (int i = 0; i < RIVAL_BATCH * RIVAL_BATCH; ++i) {
        const int x = min(first_x + i % RIVAL_BATCH, right);
        const int y = min(first_y + i / RIVAL_BATCH, bottom);
        const float other = response_at(planes, level, x, y);
        found |= index_in(plane, x, y) < bar.at ? other >= bar.response : other > bar.response;
      }
    }
  }
  return found;
}

// Whether the sample of `level` at a pixel of the frame is above `least`, and is a peak in space.
DEVICE bool peaks_at(GLOBAL const float* planes, GLOBAL const Level* level, int frame_x,
                     int frame_y, float least) {
  const Plane plane = level->blurred;
  const int x = min(in_samples(frame_x + plane.pitch / 2, plane), plane.width - 1);
  const int y = min(in_samples(frame_y + plane.pitch / 2, plane), plane.height - 1);
  const Peak peak = {response_at(planes, level, x, y), index_in(plane, x, y)};
  return peak.response > least &&
         !has_rival(planes, level, peak, x * plane.pitch, y * plane.pitch, plane.pitch);
}

// A peak beats its neighbours in space and in scale, apart from those that may be noise. Two levels
// are compared within the coarser one's pitch, so that no spot is lost between two octaves.
DEVICE bool is_peak(GLOBAL const float* planes, GLOBAL const Level* levels,
                    GLOBAL const Noise* noise, Search search, int index, int x, int y, Peak peak) {
  const int pitch = levels[index].sharp.pitch;
  if (peak.response <= ROUNDING_SHARE * fabs(planes[peak.at])) return false;
  if (has_rival(planes, levels + index, peak, x * pitch, y * pitch, pitch)) return false;
  for (int other = index + 1; other >= max(index - 1, 0); other -= 2) {
    const float to_beat = other > index ? peak.response / COARSER_HANDICAP : peak.response;
    const float threshold = level_threshold(levels, noise, search, other);
    const Peak bar = {fmax(to_beat, threshold), peak.at};
    const int reach = max(pitch, levels[other].sharp.pitch);
    if (has_rival(planes, levels + other, bar, x * pitch, y * pitch, reach)) return false;
    // The handicap is for clumps. A stronger peak in the very same place is the same spot.
    if (other > index && other < search.levels - 1 &&
        peaks_at(planes, levels + other, x * pitch, y * pitch, fmax(peak.response, threshold))) {
      return false;
    }
  }
  return true;
}

// No two peaks have the same rank, and stronger ones have higher ranks.
DEVICE uint64 peak_rank(Peak peak) { return (uint64)as_uint(peak.response) << 32 | ~(uint)peak.at; }
