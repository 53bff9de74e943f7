// A spot's window of pixels, and the profile that is fitted to it. The CPU compiles this file too,
// once for each SIMD target.
//
// The profile is g / (c + (1 - c) g), where g is a Gaussian and c is exp(-flatness). That runs from
// a Gaussian to a disc with a soft edge, and its volume is always pi times `area`.
//
// A thread or a vector's lane adds up one column. The columns' sums are added in a fixed order.

#define FIT_PARAMETERS 8
// A triangle of the normal equations, their right side, and the sum of squared residuals.
#define FIT_SUMS ((FIT_PARAMETERS + 1) * (FIT_PARAMETERS + 2) / 2)
// These keep the profile's tails from denormal numbers, which are slow.
#define MAX_EXPONENT 36.0f
#define FAINTEST_TAIL 1e-6f
#define DECAY_SQUARINGS 7
// Below this flatness a series is more exact than the closed form.
#define SLIGHT_FLATNESS 0.2f
#define BATCH_ROWS 8
// Further out a Gaussian is below a thousandth of its height.
#define TAIL_RADII 2.7f
#define NO_SAMPLE as_float(0x7fc00000u)

// What the threads that fit a spot share. Levels are in units of the candidate's height.
typedef struct {
  float samples[FIT_COLUMNS * (FIT_COLUMNS + 1)];  // Lanes may read one past the last row.
  float row_factors[FIT_COLUMNS];
  float terms[FIT_SUMS][FIT_COLUMNS + SUM_PADDING];
  float sums[FIT_SUMS];
} Window;

typedef struct {
  float x;
  float y;
  float steepness;  // g is exp(-steepness r^2).
  float c;
  float widening;  // The derivative of `steepness` by the flatness.
} Profile;

// A model in a window's samples, and in units of the candidate's height above its background.
DEVICE Model in_window(Model model, const Site* site, Candidate own) {
  const float bin = (float)site->bin;
  model.x = (model.x - (float)site->left + 0.5f) / bin - 0.5f;
  model.y = (model.y - (float)site->top + 0.5f) / bin - 0.5f;
  model.area /= bin * bin;
  model.height /= own.height;
  model.background = (model.background - own.background) / own.height;
  model.slope_x *= bin / own.height;
  model.slope_y *= bin / own.height;
  return model;
}

DEVICE Model in_frame(Model model, const Site* site, Candidate own) {
  const float bin = (float)site->bin;
  model.x = (model.x + 0.5f) * bin - 0.5f + (float)site->left;
  model.y = (model.y + 0.5f) * bin - 0.5f + (float)site->top;
  model.area *= bin * bin;
  model.height *= own.height;
  model.background = model.background * own.height + own.background;
  model.slope_x *= own.height / bin;
  model.slope_y *= own.height / bin;
  return model;
}

// As decay(), and exact further out, where a disc has its edge.
DEVICE Lanes decay_lanes(Lanes exponent) {
  const Lanes one = lanes_of(1.0f);
  const Lanes v = least(exponent, lanes_of(MAX_EXPONENT)) * lanes_of(1.0f / (1 << DECAY_SQUARINGS));
  const Lanes series = lanes_of(0.5f) + v * (lanes_of(1.0f / 6.0f) + v * lanes_of(1.0f / 24.0f));
  Lanes power = one / (one + v * (one + v * series));
  UNROLL for (int i = 0; i < DECAY_SQUARINGS; ++i) power = power * power;
  return power;
}

DEVICE Lanes gaussian_along(int first, float centre, Profile profile) {
  const Lanes offset = lane_positions(first) - lanes_of(centre);
  return decay_lanes(lanes_of(profile.steepness) * offset * offset);
}

// It also fills the window's `row_factors`.
DEVICE Profile begin_profile(LOCAL Window* window, const Site* site, Model model) {
  const float u = model.flatness;
  const float c = u > 0.0f ? decay(u) : 1.0f;
  const bool slight = u < SLIGHT_FLATNESS;
  const float stretch = slight ? 1.0f + u * (0.5f + u / 12.0f) : u / (1.0f - c);
  const float widening = slight ? 0.5f + u / 6.0f : (1.0f - c - u * c) / square(1.0f - c);
  const Profile profile = {model.x, model.y, stretch / model.area, c, widening / model.area};
  SHARES_DONE();
  FOR_COLUMNS(y, site->rows) {
    store_lanes(gaussian_along(y, model.y, profile), window->row_factors + y);
  }
  SHARES_DONE();
  return profile;
}

typedef struct {
  Lanes gaussian;
  Lanes value;
  Lanes fall;  // The derivative of `value` by the logarithm of `gaussian`.
} ProfileRow;

// `across` is gaussian_along() the columns.
DEVICE ProfileRow profile_row(LOCAL const Window* window, Profile profile, Lanes across, int y) {
  const Lanes c = lanes_of(profile.c);
  const Lanes gaussian =
      greatest(across * lanes_of(window->row_factors[y]), lanes_of(FAINTEST_TAIL * profile.c));
  const Lanes scale = lanes_of(1.0f) / (c + lanes_of(1.0f - profile.c) * gaussian);
  const Lanes value = gaussian * scale;
  const ProfileRow row = {gaussian, value, value * c * scale};
  return row;
}

// Sums are made of whole halves of FIT_COLUMNS, whatever the width of a vector.
DEVICE int padded_columns(const Site* site) {
  return site->columns > FIT_COLUMNS / 2 ? FIT_COLUMNS : FIT_COLUMNS / 2;
}

// Columns beyond the site's read on into the planes, and then become NO_SAMPLE. Rows are loaded
// in batches, so that a GPU waits once for each batch.
DEVICE void load_binned(LOCAL Window* window, GLOBAL const float* planes, Plane frame,
                        const Site* site, Candidate own, int bin) {
  const float pixels = (float)(bin * bin);
  FOR_COLUMNS(x, padded_columns(site)) {
    const Lanes room = lanes_of((float)site->columns) - lane_positions(x);
    const Lanes scale =
        if_positive(room, lanes_of(1.0f / (pixels * own.height)), lanes_of(NO_SAMPLE));
    GLOBAL const float* from = planes + index_in(frame, site->left + x * bin, site->top);
    NO_UNROLL for (int first = 0; first < site->rows; first += BATCH_ROWS) {
      Lanes sums[BATCH_ROWS];
      UNROLL for (int y = 0; y < BATCH_ROWS; ++y) sums[y] = lanes_of(-pixels * own.background);
      for (int i = 0; i < bin; ++i) {
        UNROLL for (int y = 0; y < BATCH_ROWS; ++y) {
          const int row = min(first + y, site->rows - 1) * bin + i;
          sums[y] = sums[y] + add_pixels(from + row * frame.stride, bin);
        }
      }
      UNROLL for (int y = 0; y < BATCH_ROWS; ++y) {
        store_lanes(sums[y] * scale, window->samples + (first + y) * FIT_COLUMNS + x);
      }
    }
  }
}

// The usual bins get code without inner loops.
DEVICE void load_site(LOCAL Window* window, GLOBAL const float* planes, Plane frame,
                      const Site* site, Candidate own) {
  if (site->bin == 1) {
    load_binned(window, planes, frame, site, own, 1);
  } else if (site->bin == 2) {
    load_binned(window, planes, frame, site, own, 2);
  } else {
    load_binned(window, planes, frame, site, own, site->bin);
  }
}

// The rows of a window within some radii of a spot.
typedef struct {
  int first;
  int end;
} RowRange;

DEVICE RowRange rows_near(Model model, float radii, const Site* site) {
  const float reach = radii * sqrt(model.area);
  const RowRange rows = {clamp((int)(model.y - reach), 0, site->rows),
                         clamp((int)(model.y + reach) + 2, 0, site->rows)};
  return rows;
}

DEVICE void subtract_spot(LOCAL Window* window, const Site* site, Model model) {
  const Profile profile = begin_profile(window, site, model);
  const RowRange rows = rows_near(model, TAIL_RADII, site);
  FOR_COLUMNS(x, padded_columns(site)) {
    const Lanes across = gaussian_along(x, model.x, profile);
    for (int y = rows.first; y < rows.end; ++y) {
      LOCAL float* samples = window->samples + y * FIT_COLUMNS + x;
      const Lanes light = lanes_of(model.height) * profile_row(window, profile, across, y).value;
      store_lanes(load_lanes(samples) - light, samples);
    }
  }
}

// From the first `count` rows of `terms` to `sums`, by halves.
DEVICE void add_columns(LOCAL Window* window, const Site* site, int count) {
  SHARES_DONE();
  const bool is_wide = padded_columns(site) == FIT_COLUMNS;
  FOR_EVERY(term, count) {
    LOCAL const float* from = window->terms[term];
    float parts[FIT_COLUMNS / 2];
    for (int i = 0; i < FIT_COLUMNS / 2; ++i) parts[i] = from[i];
    if (is_wide) {
      for (int i = 0; i < FIT_COLUMNS / 2; ++i) parts[i] += from[FIT_COLUMNS / 2 + i];
    }
    for (int i = 0; i < FIT_COLUMNS / 4; ++i) parts[i] += parts[FIT_COLUMNS / 4 + i];
    for (int i = 0; i < FIT_COLUMNS / 8; ++i) parts[i] += parts[FIT_COLUMNS / 8 + i];
    window->sums[term] = (parts[0] + parts[2]) + (parts[1] + parts[3]);
  }
  SHARES_DONE();
}
