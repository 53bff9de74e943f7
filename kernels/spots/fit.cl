// One Gauss-Newton step of the least-squares fit of a spot on a sloping background. The CPU
// compiles this file too, once for each SIMD target.

// The flatness is last, so that the others can be solved for with or without it.
enum { LEVEL, SLOPE_X, SLOPE_Y, SHIFT_X, SHIFT_Y, HEIGHT, AREA, FLATNESS };

#define BACKGROUND_TERMS 4
// Outliers, such as a mask or something that was not detected, lose their weight as in Tukey's
// biweight. Within this many squared radii the spot may be of another shape, and more is forgiven.
#define STRICT_FROM 6.0f
#define MIN_TOLERANCE 0.08f
#define TOLERATED_DEVIATIONS 9.0f
// A spot is a Gaussian unless it is flatter by this many standard errors.
#define FLATNESS_DEVIATIONS 3.0f
// A sharper edge would draw the centre towards certain places between the samples.
#define MAX_FLATNESS_PER_SAMPLE 2.0f
#define MAX_FLATNESS 14.0f
// How far the fit may go from the candidate: in its radii, and as factors.
#define MAX_SHIFT 0.8f
#define MAX_AREA_CHANGE 3.5f
#define MAX_HEIGHT_CHANGE 4.0f
// Likewise for one step.
#define MAX_SHIFT_STEP 0.35f
#define MAX_FACTOR_STEP 1.6f
// A parameter that the others all but explain is left as it is.
#define MIN_PIVOT_SHARE 1e-4f
#define MIN_PIVOT 1e-12f
#define CLUTTER_WEIGHT 6.0f
// The local noise is measured on the low side.
#define NOISE_ALLOWANCE 1.5f
#define CLUTTERED 2.2f
// The background is linear, so one step would find it but for the weights.
#define BACKGROUND_GAIN_SHARE 0.02f

typedef struct {
  Lanes residual;
  Lanes weight;  // The square root of the weight. It is NaN or not positive if there is none.
} Misfit;

DEVICE Misfit misfit_of(Lanes samples, Model model, Lanes value, Lanes dx, float dy,
                        float tolerance) {
  const Lanes background =
      lanes_of(model.slope_x) * dx + lanes_of(model.background + model.slope_y * dy);
  const Lanes residual = samples - background - lanes_of(model.height) * value;
  const Lanes distance =
      (dx * dx + lanes_of(dy * dy)) * lanes_of(1.0f / (STRICT_FROM * model.area));
  const Lanes strictness = least(distance * distance, lanes_of(1.0f));
  const Lanes excess = residual * strictness * lanes_of(1.0f / tolerance);
  const Misfit misfit = {residual, lanes_of(1.0f) - excess * excess};
  return misfit;
}

// Where the product of two derivatives lies in the sums. Row FIT_PARAMETERS is the residual.
DEVICE int sum_index(int row, int column) { return row * (row + 1) / 2 + column; }

// For rows that the spot does not reach.
DEVICE void add_background_rows(Lanes* sums, LOCAL const float* column, Model model, Lanes dx,
                                float tolerance, int first, int end) {
  const Lanes zero = lanes_of(0.0f);
  const int terms[BACKGROUND_TERMS] = {LEVEL, SLOPE_X, SLOPE_Y, FIT_PARAMETERS};
  NO_UNROLL for (int y = first; y < end; ++y) {
    const float dy = (float)y - model.y;
    const Lanes samples = load_lanes(column + y * FIT_COLUMNS);
    const Misfit misfit = misfit_of(samples, model, zero, dx, dy, tolerance);
    const Lanes weight = if_positive(misfit.weight, misfit.weight, zero);
    const Lanes factors[BACKGROUND_TERMS] = {weight, weight * dx, weight * lanes_of(dy),
                                             if_positive(weight, weight * misfit.residual, zero)};
    UNROLL for (int i = 0; i < BACKGROUND_TERMS; ++i) {
      UNROLL for (int j = 0; j < BACKGROUND_TERMS; ++j) {
        const int at = sum_index(terms[i], terms[j]);
        if (j <= i) sums[at] = sums[at] + factors[i] * factors[j];
      }
    }
  }
}

// The derivatives lack the factors that are the same for all samples.
DEVICE void add_normal_equations(LOCAL Window* window, const Site* site, Model model,
                                 Profile profile, float tolerance) {
  const Lanes zero = lanes_of(0.0f);
  const RowRange rows = rows_near(model, TAIL_RADII, site);
  FOR_COLUMNS(x, padded_columns(site)) {
    const Lanes across = gaussian_along(x, model.x, profile);
    const Lanes dx = lane_positions(x) - lanes_of(model.x);
    Lanes sums[FIT_SUMS];
    UNROLL for (int i = 0; i < FIT_SUMS; ++i) sums[i] = zero;
    add_background_rows(sums, window->samples + x, model, dx, tolerance, 0, rows.first);
    add_background_rows(sums, window->samples + x, model, dx, tolerance, rows.end, site->rows);
    NO_UNROLL for (int y = rows.first; y < rows.end; ++y) {
      const float dy = (float)y - model.y;
      const ProfileRow row = profile_row(window, profile, across, y);
      const Lanes samples = load_lanes(window->samples + y * FIT_COLUMNS + x);
      const Misfit misfit = misfit_of(samples, model, row.value, dx, dy, tolerance);
      const Lanes weight = if_positive(misfit.weight, misfit.weight, zero);
      const Lanes squared = dx * dx + lanes_of(dy * dy);
      const Lanes fall = weight * row.fall;
      const Lanes flattening = lanes_of(1.0f) - row.gaussian - lanes_of(profile.widening) * squared;
      Lanes factors[FIT_PARAMETERS + 1] = {
          weight,         weight * dx,         weight * lanes_of(dy),
          fall * dx,      fall * lanes_of(dy), weight * row.value,
          fall * squared, fall * flattening,   if_positive(weight, weight * misfit.residual, zero)};
      UNROLL for (int i = 0; i <= FIT_PARAMETERS; ++i) {
        factors[i] = shortened(factors[i]);
        UNROLL for (int j = 0; j <= FIT_PARAMETERS; ++j) {
          const int at = sum_index(i, j);
          if (j <= i) sums[at] = add_product(sums[at], factors[i], factors[j]);
        }
      }
    }
    UNROLL for (int i = 0; i < FIT_SUMS; ++i) store_lanes(sums[i], window->terms[i] + x);
  }
  add_columns(window, site, FIT_SUMS);
}

// The normal equations as L D L'. The last row of `lower` is the right side, divided by L and D.
typedef struct {
  float lower[FIT_SUMS];
  float pivots[FIT_PARAMETERS];
  float inverse_pivots[FIT_PARAMETERS];  // 0 for a parameter that is left as it is.
} Factors;

DEVICE void factorise(LOCAL const float* sums, Factors* factors) {
  float* lower = factors->lower;
  UNROLL for (int i = 0; i < FIT_SUMS; ++i) lower[i] = sums[i];
  UNROLL for (int k = 0; k < FIT_PARAMETERS; ++k) {
    const float pivot = lower[sum_index(k, k)];
    const bool is_known = pivot > MIN_PIVOT_SHARE * sums[sum_index(k, k)] + MIN_PIVOT;
    factors->pivots[k] = is_known ? pivot : 0.0f;
    factors->inverse_pivots[k] = is_known ? 1.0f / pivot : 0.0f;
    UNROLL for (int i = FIT_PARAMETERS; i > 0; --i) {
      if (i <= k) continue;
      const float multiple = lower[sum_index(i, k)] * factors->inverse_pivots[k];
      UNROLL for (int j = 1; j <= FIT_PARAMETERS; ++j) {
        if (j > k && j <= i) lower[sum_index(i, j)] -= multiple * lower[sum_index(j, k)];
      }
      lower[sum_index(i, k)] = multiple;
    }
  }
}

// A parameter's variance, if the samples' is 1.
DEVICE float variance_of(const Factors* factors, int parameter) {
  float column[FIT_PARAMETERS];
  float variance = 0.0f;
  UNROLL for (int i = 0; i < FIT_PARAMETERS; ++i) {
    column[i] = i == parameter ? 1.0f : 0.0f;
    UNROLL for (int j = 0; j < FIT_PARAMETERS; ++j) {
      if (j >= parameter && j < i) column[i] -= factors->lower[sum_index(i, j)] * column[j];
    }
    variance += column[i] * column[i] * factors->inverse_pivots[i];
  }
  return variance;
}

// The least and the greatest change of each parameter.
typedef struct {
  float low[FIT_PARAMETERS];
  float high[FIT_PARAMETERS];
} Limits;

DEVICE void limit_shift(Limits* limits, int parameter, float now, float start, float radius) {
  limits->low[parameter] = fmax(start - now - MAX_SHIFT * radius, -MAX_SHIFT_STEP * radius);
  limits->high[parameter] = fmin(start - now + MAX_SHIFT * radius, MAX_SHIFT_STEP * radius);
}

DEVICE void limit_factor(Limits* limits, int parameter, float now, float start, float factor) {
  limits->low[parameter] = fmax(start / factor, now / MAX_FACTOR_STEP) - now;
  limits->high[parameter] = fmin(start * factor, now * MAX_FACTOR_STEP) - now;
}

DEVICE float greatest_flatness(Model model) {
  return fmin(MAX_FLATNESS_PER_SAMPLE * sqrt(model.area), MAX_FLATNESS);
}

// `evidence` is the flatness that the step would reach, in standard errors.
DEVICE Limits limits_of(Model model, Model start, float evidence) {
  Limits limits;
  UNROLL for (int i = LEVEL; i <= SLOPE_Y; ++i) {
    limits.low[i] = -MAX_HEIGHT_CHANGE;
    limits.high[i] = MAX_HEIGHT_CHANGE;
  }
  limit_shift(&limits, SHIFT_X, model.x, start.x, sqrt(start.area));
  limit_shift(&limits, SHIFT_Y, model.y, start.y, sqrt(start.area));
  limit_factor(&limits, HEIGHT, model.height, start.height, MAX_HEIGHT_CHANGE);
  limit_factor(&limits, AREA, model.area, start.area, MAX_AREA_CHANGE);
  const float u = model.flatness;
  const float flattest = greatest_flatness(model);
  const bool is_flat = evidence > (u > 0.0f ? 0.5f : 1.0f) * FLATNESS_DEVIATIONS;
  limits.low[FLATNESS] = -fmin(u, 1.0f + 0.5f * u);
  limits.high[FLATNESS] = is_flat ? fmin(flattest - u, 2.0f + u) : limits.low[FLATNESS];
  return limits;
}

typedef struct {
  Model model;
  float gain;               // How much it lowered the sum of squares, in variances of the samples.
  float position_variance;  // The mean of both axes, if the samples' variance is 1.
  float height_variance;
  bool is_cluttered;
} Step;

// `start` is the candidate, and `noise` the samples' deviation.
DEVICE Step fit_step(LOCAL Window* window, const Site* site, Model model, Model start,
                     float noise) {
  const Profile profile = begin_profile(window, site, model);
  const float tolerance = fmax(model.tolerance * model.height, TOLERATED_DEVIATIONS * noise);
  add_normal_equations(window, site, model, profile, tolerance);
  Factors factors;
  factorise(window->sums, &factors);

  // What no step can explain is clutter, which matters more than noise of the same variance.
  const float unexplained =
      factors.lower[sum_index(FIT_PARAMETERS, FIT_PARAMETERS)] * factors.inverse_pivots[LEVEL];
  const float variance =
      noise * noise + CLUTTER_WEIGHT * fmax(unexplained - NOISE_ALLOWANCE * noise * noise, 0.0f);

  const float slope = model.height * profile.steepness;
  const float scales[FIT_PARAMETERS] = {
      1.0f, 1.0f, 1.0f, 2.0f * slope, 2.0f * slope, 1.0f, slope / model.area, model.height};
  const float flat_to =
      model.flatness * scales[FLATNESS] + factors.lower[sum_index(FIT_PARAMETERS, FLATNESS)];
  const Limits limits =
      limits_of(model, start, flat_to * sqrt(factors.pivots[FLATNESS] / variance));

  // Each parameter makes up for the limits of those after it.
  float changes[FIT_PARAMETERS];
  float gain = 0.0f;
  UNROLL for (int i = FIT_PARAMETERS - 1; i >= 0; --i) {
    float explained = 0.0f;
    UNROLL for (int j = 1; j < FIT_PARAMETERS; ++j) {
      if (j > i) explained += factors.lower[sum_index(j, i)] * (changes[j] * scales[j]);
    }
    const float wanted = (factors.lower[sum_index(FIT_PARAMETERS, i)] - explained) / scales[i];
    changes[i] = clamp(wanted, limits.low[i], limits.high[i]);
    const float share = i > SLOPE_Y ? 1.0f : BACKGROUND_GAIN_SHARE;
    gain += share * factors.pivots[i] * square(changes[i] * scales[i] + explained);
  }
  model.slope_x += changes[SLOPE_X];
  model.slope_y += changes[SLOPE_Y];
  model.background +=
      changes[LEVEL] + model.slope_x * changes[SHIFT_X] + model.slope_y * changes[SHIFT_Y];
  model.x += changes[SHIFT_X];
  model.y += changes[SHIFT_Y];
  model.height += changes[HEIGHT];
  // The profile is more nearly linear in the logarithm of the area.
  model.area += changes[AREA] * (1.0f + 0.5f * changes[AREA] / model.area);
  model.flatness += changes[FLATNESS];
  model.tolerance = fmax(0.5f * model.tolerance, MIN_TOLERANCE);
  const float shift_variance = variance_of(&factors, SHIFT_X) + variance_of(&factors, SHIFT_Y);
  const Step step = {model, gain / variance, 0.5f * shift_variance / square(scales[SHIFT_X]),
                     variance_of(&factors, HEIGHT), unexplained > CLUTTERED * noise * noise};
  return step;
}
