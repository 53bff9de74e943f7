// What goes into the two networks and what comes out. The host compiles this file too, and
// training/pupil does the same in floating point, so a change here needs new weights.
//
// The detector sees the whole region at a low resolution, and proposes circles. The refiner sees a
// crop around a circle, and estimates the pupil in it.

// ---- Input: pixels of INPUT_CHANNELS bytes, each from 0 to MAX_ACTIVATION.

#define INPUT_CHANNELS 4
#define MAX_ACTIVATION 127
#define TAPS 4  // Each way, for each input pixel.
#define CROP_SIDE 64
#define CROP_WINDOW 24  // The central square of a crop, which the circle about fills.
#define MAX_LEVEL 1048575.0f

// An inverted input has its sums negated, so that a bright pupil looks like a dark one.
enum { MIRRORED = 1, INVERTED = 2 };

typedef struct {
  float x;  // In frame pixels.
  float y;
  float radius;
  int flags;  // MIRRORED left to right, and INVERTED.
} Crop;

// What a row or a column of the input covers. Here frame pixel p spans from p to p + 1.
typedef struct {
  float middle;
  float length;
} Span;

DEVICE Span detector_span(int first, float pixel, int index) {
  const Span span = {(float)first + ((float)index + 0.5f) * pixel, fmax(pixel, 1.0f)};
  return span;
}

// A crop reaches five radii out, and its pixels grow towards its sides.
DEVICE Span crop_span(float centre, float radius, int mirrored, int index) {
  const float per_index = 2.0f / CROP_SIDE;
  const int place = mirrored != 0 ? CROP_SIDE - 1 - index : index;
  const float u = ((float)place + 0.5f) * per_index - 1.0f;
  const Span span = {centre + 0.5f + radius * (u * (2.2f + 2.8f * (u * u))),
                     fmax(radius * per_index * (2.2f + 8.4f * (u * u)), 1.0f)};
  return span;
}

// A pixel whose row or column is outside the frame is all zeros, and counts in no statistic.
DEVICE bool is_span_inside(Span span, int size) {
  return span.middle >= 0.0f && span.middle < (float)size;
}

// An input pixel's sum is that of TAPS x TAPS samples: down each column of taps first, from the
// first tap to the last, and then across the columns in the same way.
DEVICE int tap_of(Span span, int tap, int size) {
  const float offset = ((float)tap + 0.5f) * (1.0f / TAPS) - 0.5f;
  return (int)clamp(span.middle + span.length * offset, 0.0f, (float)(size - 1));
}

// Levels are integers, so that their totals do not depend on the order of adding.
DEVICE float level_scale(float lowest_sum, float highest_sum) {
  return highest_sum - lowest_sum > 1e-30f ? MAX_LEVEL / (highest_sum - lowest_sum) : 0.0f;
}
DEVICE int level_of(float sum, float lowest_sum, float scale) {
  return (int)((sum - lowest_sum) * scale);
}

// Each is a total divided by its count, rounded down, or 0 if the count is. The detector's window
// is its whole input.
typedef struct {
  int mean;
  int deviation;  // The mean distance from `mean`.
  int window_mean;
  int window_dark;  // The mean of the window's levels up to `window_mean`.
} Levels;

DEVICE uint compress(int difference, float half_range) {
  const float share = (float)difference / (fabs((float)difference) + half_range + 1.0f);
  return (uint)(int)(64.0f + 63.5f * share);
}

// The first channel is in the lowest byte. They show the whole range, the dark end of it, the
// window's darker levels, and that the pixel is inside. Gain and offset change none of them.
DEVICE uint encode_level(int level, Levels levels) {
  const float dark_share = (float)level / ((float)(level + levels.mean / 3) + 1.0f);
  const float window_range = (float)(levels.window_mean - levels.window_dark);
  return compress(level - levels.mean, 1.5f * (float)levels.deviation) |
         (uint)(int)(0.5f + MAX_ACTIVATION * dark_share) << 8 |
         compress(level - levels.window_dark, window_range) << 16 |
         (uint)MAX_ACTIVATION << 24;
}

// ---- Layers: convolutions of bytes with signed bytes, padded with zeros.

#define ACTIVATION_SHIFT 22

// `total` includes the bias. `limit` is the least total that gives MAX_ACTIVATION.
DEVICE int activation_of(int total, int multiplier, int limit) {
  return (clamp(total, 0, limit) * multiplier) >> ACTIVATION_SHIFT;
}

// For a network's last layer instead.
DEVICE float output_of(int total, int multiplier) {
  return (float)total * ((float)multiplier * (1.0f / 4294967296.0f));
}

// Close to exp() from -4 to 4, with the same bits on every back end.
DEVICE float growth(float exponent) {
  const float t = clamp(exponent, -4.0f, 4.0f) * (1.0f / 16.0f);
  float power = 1.0f + t * (1.0f + 0.5f * t);
  UNROLL for (int i = 0; i < 4; ++i) power *= power;
  return power;
}

// ---- The detector has these outputs for each square of CELL_SIDE input pixels.

#define CELL_SIDE 8
enum { CELL_DARK, CELL_BRIGHT, CELL_X, CELL_Y, CELL_RADIUS, CELL_OUTPUTS = 16 };
enum { ANY_POLARITY, DARK_ONLY, BRIGHT_ONLY };

#define MAX_PROPOSALS 4
#define NO_SCORE (-1e30f)
#define THUMBNAIL_SIDE 8

typedef struct {
  Crop crop;
  float score;  // The log of the odds of a pupil, or NO_SCORE with a crop of zeros.
} Proposal;

typedef struct {
  int left;  // Of the region, in the frame.
  int top;
  int width;  // Of the input.
  int height;
  float pixel;  // The side of an input pixel, in frame pixels.
  float radius_min;
  float radius_max;
  int polarity;
  int flags;  // INVERTED or 0, for the input and the proposals.
} DetectorLayout;

// Each proposal is the best cell's that is not the same as an earlier one. Of equal cells, it is
// the first in row order.
typedef struct {
  Proposal proposals[MAX_PROPOSALS];
  // Totals of the first channel. Input pixel x counts in column x * THUMBNAIL_SIDE / width.
  int thumbnail[THUMBNAIL_SIDE * THUMBNAIL_SIDE];
} Detections;

DEVICE Proposal proposal_of(GLOBAL const float* cell, int x, int y, DetectorLayout layout) {
  const float half_cell = 0.5f * CELL_SIDE;
  const float radius = half_cell * growth(cell[CELL_RADIUS]);
  const float across = (float)(x * CELL_SIDE) + half_cell + cell[CELL_X] * (radius + half_cell);
  const float down = (float)(y * CELL_SIDE) + half_cell + cell[CELL_Y] * (radius + half_cell);
  const float dark = layout.polarity == BRIGHT_ONLY ? NO_SCORE : cell[CELL_DARK];
  const float bright = layout.polarity == DARK_ONLY ? NO_SCORE : cell[CELL_BRIGHT];
  const Proposal proposal = {{(float)layout.left + across * layout.pixel - 0.5f,
                              (float)layout.top + down * layout.pixel - 0.5f,
                              fmax(radius * layout.pixel, 1.0f), layout.flags},
                             fmax(dark, bright)};
  const Proposal none = {{0.0f, 0.0f, 0.0f, 0}, NO_SCORE};
  // Its radius is rough, and may be that of the iris.
  const bool is_in_range = proposal.crop.radius >= 0.5f * layout.radius_min &&
                           proposal.crop.radius <= 2.0f * layout.radius_max;
  if (!is_in_range) return none;
  return proposal;
}

DEVICE bool is_same_circle(Crop one, Crop other) {
  const float larger = fmax(one.radius, other.radius);
  const float dx = one.x - other.x;
  const float dy = one.y - other.y;
  return larger < 1.7f * fmin(one.radius, other.radius) && dx * dx + dy * dy < larger * larger;
}

// ---- The refiner's outputs, in the crop's radii, and mirrored if the crop is.

#define SECTORS 16
enum {
  REFINED_X,
  REFINED_Y,
  REFINED_RADIUS,  // Its log.
  REFINED_COSINE,  // Half the log of a / b, times the cosine and the sine of twice the angle.
  REFINED_SINE,
  REFINED_DARK,  // The logs of the odds against no pupil.
  REFINED_BRIGHT,
  REFINED_ACCURATE,  // The log of the odds that the centre and the size are right.
  REFINED_ERROR,     // The log of the expected error, in the pupil's radii.
  // The logs of the odds that each part of the outline is in sight, from +x towards +y.
  REFINED_SECTORS = 16,
  REFINED_OUTPUTS = REFINED_SECTORS + SECTORS
};

typedef struct {
  float outputs[REFINED_OUTPUTS];
} Refinement;

// Around the pupil that was estimated from `crop`.
DEVICE Crop next_crop(Crop crop, float x, float y, float log_radius, int mirrored) {
  const Crop next = {crop.x + ((crop.flags & MIRRORED) != 0 ? -x : x) * crop.radius,
                     crop.y + y * crop.radius,
                     clamp(crop.radius * growth(log_radius), 1.0f, 16384.0f),
                     (crop.flags & INVERTED) | mirrored};
  return next;
}
