// Turns a peak into a candidate, or rejects it. The CPU compiles this file too, through
// portable.hpp.

// A disc reads too large through a kernel that is too narrow by more than this factor.
#define KERNEL_SHORTFALL 1.15f
// A Gaussian spot's height after a level's wider blur, as a multiple of its response.
#define BLURRED_HEIGHT 2.4f
#define MIN_ROUNDNESS 0.2f
// The share of the threshold that a spot must reach in its flattest direction. Near the border,
// the mirror image doubles the noise and folds a slope into a ridge.
#define FLATTEST_SHARE 0.5f
#define FLATTEST_SHARE_AT_BORDER 1.4f
#define LOCAL_NOISE_WINDOW 16
// From the mean magnitude of a - b - c + d to a deviation, less an allowance for its own error.
#define LOCAL_NOISE_SCALE (0.6267f * 0.9f)
#define SMOOTH_NOISE_GROWTH 1.5f
// Of the surroundings over the estimated background, as shares of the height.
#define MISLED_RISE 0.2f
#define MAX_RISE 0.7f
// Noise below this multiple of the least response is little more than the rounding of integers.
#define DENOISED 2.0f
// The least noise of integer samples, as a multiple of the least response.
#define ROUNDING_NOISE 4.0f
// Blur leaves the gaps of a raft shallower than its discs are high.
#define RAFT_HEIGHT 1.3f
// Among discs that peak at these fine levels, much of the local noise is really their gaps.
#define SMALL_DISC_LEVEL 2
#define SMALL_DISC_NOISE 0.55f

// The deviation of the pixels' noise around one of them. Brighter parts of a frame are noisier.
DEVICE float local_noise(LOCAL FitMemory* memory, GLOBAL const float* planes, Plane frame,
                         int centre_x, int centre_y) {
  const int columns = min(LOCAL_NOISE_WINDOW, frame.width - 1);
  const int rows = min(LOCAL_NOISE_WINDOW, frame.height - 1);
  const int left = clamp(centre_x - columns / 2, 0, frame.width - 1 - columns);
  const int top = clamp(centre_y - rows / 2, 0, frame.height - 1 - rows);
  // Rows are padded to more columns than this, and those past the last are left out below.
  FOR_SHARE(x, LOCAL_NOISE_WINDOW) {
    GLOBAL const float* from = planes + index_in(frame, left + x, top);
    float column = 0.0f;
    UNROLL for (int y = 0; y < LOCAL_NOISE_WINDOW; ++y) {
      GLOBAL const float* row = from + min(y, rows) * frame.stride;
      GLOBAL const float* below = from + min(y + 1, rows) * frame.stride;
      column += fabs((row[0] - below[0]) - (row[1] - below[1]));
    }
    memory->terms[0][x] = column;
  }
  SHARES_DONE();
  float sum = 0.0f;
  for (int i = 0; i < columns; ++i) sum += memory->terms[0][i];
  SHARES_DONE();
  return LOCAL_NOISE_SCALE * sum / (float)max(columns * rows, 1);
}

// The top of the parabola through a peak and its neighbours along one axis, in the level's samples.
DEVICE float parabola_top(GLOBAL const float* planes, GLOBAL const Level* level, int x, int y,
                          int dx, int dy) {
  const Plane plane = level->sharp;
  const float centre = response_at(planes, level, x, y);
  const float fall_before = centre - response_at(planes, level, reflect(x - dx, plane.width),
                                                 reflect(y - dy, plane.height));
  const float fall_after = centre - response_at(planes, level, reflect(x + dx, plane.width),
                                                reflect(y + dy, plane.height));
  const float fall = fall_before + fall_after;
  return (float)(x * dx + y * dy) + (fall > 0.0f ? 0.5f * (fall_before - fall_after) / fall : 0.0f);
}

DEVICE void load_window(LOCAL float* RESTRICT window, GLOBAL const float* RESTRICT planes,
                        Plane base, int left, int top, float background) {
  if (left >= 0 && top >= 0 && left + WINDOW <= base.width && top + WINDOW <= base.height) {
    GLOBAL const float* from = planes + index_in(base, left, top);
    UNROLL for (int y = 0; y < WINDOW; ++y) {
      FOR_SHARE(x, WINDOW) window[y * WINDOW + x] = from[y * base.stride + x] - background;
    }
    return;
  }
  FOR_SHARE(x, WINDOW) {
    const int column = reflect(left + x, base.width);
    NO_UNROLL for (int y = 0; y < WINDOW; ++y) {
      const float sample = planes[index_in(base, column, reflect(top + y, base.height))];
      window[y * WINDOW + x] = sample - background;
    }
  }
}

// A peak's window in a base plane, and the peak's place in that window.
typedef struct {
  int left;
  int top;
  float x;
  float y;
  float background;  // Without it, it matters little that the window cuts the kernel's tails.
} Start;

// For the peak at (x, y) of `level`.
DEVICE Start start_of(GLOBAL const float* planes, GLOBAL const Level* level, Plane base, int x,
                      int y, Peak peak) {
  const float to_base = (float)level->sharp.pitch / (float)base.pitch;
  const float base_x = to_base * parabola_top(planes, level, x, y, 1, 0);
  const float base_y = to_base * parabola_top(planes, level, x, y, 0, 1);
  const int left = (int)base_x + 1 - WINDOW / 2;
  const int top = (int)base_y + 1 - WINDOW / 2;
  const Start start = {left, top, base_x - (float)left, base_y - (float)top,
                       planes[peak.at] - BLURRED_HEIGHT * peak.response};
  return start;
}

// Fits the window that was loaded from the base of `scale`. The fit is in that plane's samples.
DEVICE Fit fit_peak(LOCAL FitMemory* memory, GLOBAL const Level* scale, Start start,
                    int iterations) {
  Fit fit = {start.x, start.y, scale->spot_variance, 0.0f, 0.0f, 0.0f, false};
  fit = fit_window(memory, scale, fit, iterations);
  fit.x += (float)start.left;
  fit.y += (float)start.top;
  fit.background += start.background;
  return fit;
}

// If the frame's noise may have been smoothed or compressed, the deviation of the white noise that
// is as strong at a level. Otherwise 0.
DEVICE float smooth_noise(GLOBAL const Level* levels, GLOBAL const Noise* noise, Search search,
                          int index) {
  const float if_white = white_deviation(levels, noise, 0, NOISE_LEVEL);
  if (noise[NOISE_LEVEL].deviation <= SMOOTH_NOISE_GROWTH * if_white) return 0.0f;
  search.least_response = 0.0f;
  const float deviation = level_threshold(levels, noise, search, index) / search.threshold;
  return deviation / levels[index].noise_gain;
}

DEVICE bool near_border(float position, int size, float radius) {
  return fmin(position, (float)(size - 1) - position) < radius;
}

// Gives a candidate its height, if the Laplacian's fit is that of a spot.
DEVICE Candidate judge_fit(LOCAL Falls* falls, GLOBAL const float* planes,
                           GLOBAL const Level* levels, Search search, Peak peak, float threshold,
                           Fit fit, Candidate found) {
  found.roundness = fit.roundness;
  const float share = found.at_border != 0 ? FLATTEST_SHARE_AT_BORDER : FLATTEST_SHARE;
  const bool is_round =
      fit.roundness >= MIN_ROUNDNESS && peak.response * fit.roundness >= share * threshold;
  found.height = is_round && may_be_in_range(found.radius, search) ? fit.height : 0.0f;
  if (adjoins_plateau(falls, planes, levels, found, fit.on_rim)) found.height = 0.0f;
  found.background = fit.background;
  // A mask nearby misleads the Laplacian, and the fit would then take the background for outliers.
  const float rise = median_around(falls) - fit.background;
  if (found.height > 0.0f && rise > MISLED_RISE * fit.height && rise < MAX_RISE * fit.height) {
    found.background += rise;
    found.height -= rise;
  }
  return found;
}

// `x`, `y` and `radius` are in the samples of `base`.
DEVICE Candidate placed(Candidate found, float x, float y, float radius, Plane base, Plane frame) {
  const float pitch = (float)base.pitch;
  found.x = clamp(pitch * x, 0.0f, (float)(frame.width - 1));
  found.y = clamp(pitch * y, 0.0f, (float)(frame.height - 1));
  found.radius = pitch * radius;
  found.at_border = near_border(found.x, frame.width, found.radius) ||
                    near_border(found.y, frame.height, found.radius);
  return found;
}

// Replaces a candidate with the disc of a raft, if its peak lies on one. Gaps would have read as
// local noise, so there is none where that is all gone.
DEVICE Candidate in_raft(LOCAL FitMemory* memory, Plane base, Plane frame, Search search, Peak peak,
                         Start start, Candidate found) {
  const float share = found.level <= SMALL_DISC_LEVEL ? SMALL_DISC_NOISE : 1.0f;
  const float pixel_noise = fmax(share * found.noise, found.smooth_noise);
  const float noise = fmax(pixel_noise / (float)base.pitch, ROUNDING_NOISE * search.least_response);
  const Disc disc = disc_in_raft(&memory->raft, memory->window, start.x, start.y, peak,
                                 found.is_denoised != 0 ? LARGEST_SAMPLE : found.height, noise,
                                 search);
  const float radius = disc.radius + RAFT_EDGE_SAMPLES;
  if (disc.depth <= 0.0f || !in_range((float)base.pitch * radius, search)) return found;
  found = placed(found, disc.x + (float)start.left, disc.y + (float)start.top, radius, base, frame);
  found.height = RAFT_HEIGHT * disc.depth;
  found.background = start.background + disc.top - found.height;
  found.flatness = RAFT_FLATNESS;
  found.roundness = 1.0f;
  found.strength = fmax(found.strength, disc.depth / (RAFT_GAP_SHARE * search.threshold * noise));
  return found;
}

DEVICE Candidate measure_peak(LOCAL FitMemory* memory, GLOBAL const float* planes,
                              GLOBAL const Level* levels, GLOBAL const Noise* noise, Search search,
                              Peak peak) {
  int index = search.first_level;
  while (peak.at >= levels[index + 1].blurred.start) ++index;
  GLOBAL const Level* level = levels + index;
  const Plane plane = level->blurred;
  const Plane frame = levels[0].sharp;
  const int x = (peak.at - plane.start) % plane.stride;
  const int y = (peak.at - plane.start) / plane.stride;

  Candidate found = {0};
  found.at = peak.at;
  found.level = index;
  found.noise = local_noise(memory, planes, frame, x * plane.pitch, y * plane.pitch);
  found.smooth_noise = smooth_noise(levels, noise, search, index);
  found.is_denoised = found.smooth_noise > 0.0f && found.noise < DENOISED * search.least_response;
  const float threshold = fmax(level_threshold(levels, noise, search, index),
                               search.threshold * found.noise * level->noise_gain);
  found.strength = peak.response / threshold;

  // A spot that outgrows the window is fitted again an octave up.
  GLOBAL const Level* scale = level;
  const int iterations = peak.response < threshold ? 0 : MAX_ITERATIONS;
  Start start;
  Fit fit;
  NO_UNROLL for (;; ++scale) {
    start = start_of(planes, level, scale->base, x, y, peak);
    load_window(memory->window, planes, scale->base, start.left, start.top, start.background);
    fit = fit_peak(memory, scale, start, iterations);
    if (scale != level || level[1].base.pitch == level->base.pitch || iterations == 0 ||
        best_kernel_variance(level, fit) <= KERNEL_SHORTFALL * MAX_KERNEL_VARIANCE) {
      break;
    }
  }
  SHARES_DONE();
  found = placed(found, fit.x, fit.y, sqrt(2.0f * fit.variance), scale->base, frame);
  found = judge_fit(&memory->falls, planes, levels, search, peak, threshold, fit, found);
  SHARES_DONE();
  return in_raft(memory, scale->base, frame, search, peak, start, found);
}

#ifndef FOVEA_HOST
// choose_peaks() has filled `chosen` only if there are too many.
KERNEL(PEAK_THREADS, 1)
void measure_peaks(GLOBAL const float* RESTRICT planes, GLOBAL const Level* RESTRICT levels,
                   GLOBAL const Noise* RESTRICT noise, Search search,
                   GLOBAL const Peak* RESTRICT peaks, GLOBAL const Peak* RESTRICT chosen,
                   GLOBAL const int* RESTRICT peak_count, GLOBAL int* RESTRICT cells,
                   GLOBAL Candidate* RESTRICT candidates) {
  SHARED FitMemory memory;
  const int count = *peak_count;
  NO_UNROLL for (int i = group_x(); i < min(count, search.capacity); i += groups_x()) {
    const Peak peak = count > search.capacity ? chosen[i] : peaks[i];
    Candidate found = measure_peak(&memory, planes, levels, noise, search, peak);
    if (local_x() == 0 && found.height > 0.0f) {
      found.next = atomic_exchange_global(cells + cell_of(found, levels[0].sharp), i + 1);
    }
    if (local_x() == 0) candidates[i] = found;
  }
}
#endif
