// Fits a spot until it settles, and reads its shape and its noise from the residuals. In each pass
// a spot sees its neighbours as the pass before left them. The CPU compiles this file too, once for
// each SIMD target.

#define MAX_STEPS_ALONE 8
#define MAX_STEPS_IN_CROWD 2
// A step is small if it gains less than this many variances of the noise. Alone, the next step
// would be far smaller; in a crowd, steps shrink slowly.
#define SMALL_GAIN_ALONE 8.0f
#define SMALL_GAIN_IN_CROWD 1.0f
// No sample is taken to be more exact than this share of the height.
#define MIN_NOISE 0.002f
// Residuals are smooth if their variance is this many times what their differences suggest.
// Noise is taken to be alike over this many samples at most.
#define SMOOTH_RESIDUALS 1.5f
#define MAX_SMOOTH_AREA 16.0f
// The error that a neighbour adds, as a factor on the variance: this times the squared overlap.
#define OVERLAP_VARIANCE 30.0f
#define MAX_OVERLAP 0.15f
#define MAX_ELONGATION 0.8f
// At the border a candidate was found in a mirror image, so its fit must stand on its own.
#define BORDER_DEVIATIONS 0.8f
#define MAX_OUTSIDE 0.25f
// A candidate that keeps less of its height was mostly its neighbours' light.
#define MIN_OWN_HEIGHT 0.4f
// A spot of a fraction of a disc's area, whose centre has come to lie on that disc, is a part of
// it.
#define DISC_FLATNESS 3.0f
#define DISC_REACH 1.1f
#define FRAGMENT_AREA 0.3f
// A spot's shape and position show within this many radii.
#define FLANK_RADII 2.0f
// The Gaussian that fits a disc is this much higher than the disc.
#define DISC_EXCESS 0.47f
// An edge is sharp at this share of the greatest flatness, and squares on it keep a little weight.
// Those where the profile hardly falls, out to so many radii and samples, lie beside it.
#define SHARP_SHARE 0.85f
#define MIN_PLATEAU_AREA 7.0f
#define ON_EDGE 0.01f
#define EDGE_FALL 0.015f
#define EDGE_RADII 1.2f
#define EDGE_SAMPLES 1.5f
#define PI 3.1415927f

enum { ALONG_AXES, ALONG_DIAGONALS, AXES_NORM, DIAGONALS_NORM, SHAPE_SUMS };
enum { DIFFERENCES, RESIDUALS, WEIGHTS, NOISE_SUMS };

// Leaves the residuals in those rows, and projects them on the two ways to stretch the spot.
DEVICE void add_shape_sums(LOCAL Window* window, const Site* site, Model model, Profile profile,
                           float tolerance) {
  const Lanes zero = lanes_of(0.0f);
  const RowRange rows = rows_near(model, FLANK_RADII, site);
  FOR_COLUMNS(x, padded_columns(site)) {
    const Lanes across = gaussian_along(x, model.x, profile);
    const Lanes dx = lane_positions(x) - lanes_of(model.x);
    Lanes sums[SHAPE_SUMS] = {zero, zero, zero, zero};
    for (int y = rows.first; y < rows.end; ++y) {
      const float dy = (float)y - model.y;
      const ProfileRow row = profile_row(window, profile, across, y);
      LOCAL float* samples = window->samples + y * FIT_COLUMNS + x;
      const Misfit misfit = misfit_of(load_lanes(samples), model, row.value, dx, dy, tolerance);
      store_lanes(if_positive(misfit.weight, misfit.residual, lanes_of(NO_SAMPLE)), samples);
      const Lanes residual = if_positive(misfit.weight, misfit.residual, zero);
      const Lanes fall = if_positive(misfit.weight, row.fall, zero);
      const Lanes axes = fall * (dx * dx - lanes_of(dy * dy));
      const Lanes diagonals = fall * dx * lanes_of(2.0f * dy);
      sums[ALONG_AXES] = sums[ALONG_AXES] + axes * residual;
      sums[ALONG_DIAGONALS] = sums[ALONG_DIAGONALS] + diagonals * residual;
      sums[AXES_NORM] = sums[AXES_NORM] + axes * axes;
      sums[DIAGONALS_NORM] = sums[DIAGONALS_NORM] + diagonals * diagonals;
    }
    UNROLL for (int i = 0; i < SHAPE_SUMS; ++i) store_lanes(sums[i], window->terms[i] + x);
  }
  add_columns(window, site, SHAPE_SUMS);
}

// The variance of the white noise that would move the spot as much as the window's does. It comes
// from a - b - c + d over squares of residuals, in which a smooth misfit hardly shows. A square
// counts as much as it bears on the position, since photon noise is stronger on the spot. A disc's
// sharp edge never fits exactly, so there the squares on both sides of it stand in.
DEVICE float noise_variance(LOCAL Window* window, const Site* site, Model model, float if_smooth) {
  const RowRange rows = rows_near(model, FLANK_RADII, site);
  const bool is_sharp =
      model.flatness > SHARP_SHARE * greatest_flatness(model) && model.area > MIN_PLATEAU_AREA;
  const float edge_reach = square(EDGE_RADII * sqrt(model.area) + EDGE_SAMPLES);
  model.x -= 0.5f;
  model.y -= 0.5f;
  const Profile profile = begin_profile(window, site, model);
  const Lanes zero = lanes_of(0.0f);
  FOR_COLUMNS(x, padded_columns(site)) {
    const Lanes across = gaussian_along(x, model.x, profile);
    const Lanes dx = lane_positions(x) - lanes_of(model.x);
    const Lanes room = lanes_of((float)(site->columns - 1)) - lane_positions(x);
    Lanes sums[NOISE_SUMS] = {zero, zero, zero};
    for (int y = rows.first; y + 1 < rows.end; ++y) {
      const Lanes fall = profile_row(window, profile, across, y).fall;
      const Lanes radial = dx * dx + lanes_of(square((float)y - model.y));
      const Lanes flank = fall * fall * radial;
      const Lanes clearance = least(lanes_of(EDGE_FALL) - fall, lanes_of(edge_reach) - radial);
      const Lanes beside_edge = if_positive(clearance, lanes_of(1.0f), lanes_of(ON_EDGE) * flank);
      const Lanes weight = is_sharp ? beside_edge : flank;
      LOCAL const float* top = window->samples + y * FIT_COLUMNS + x;
      const Lanes corner = load_lanes(top);
      const Lanes difference = (corner - load_lanes(top + FIT_COLUMNS)) -
                               (load_lanes(top + 1) - load_lanes(top + FIT_COLUMNS + 1));
      const Lanes squared = difference * difference;
      const Lanes is_whole = if_positive(room, squared + lanes_of(1.0f), zero);
      sums[DIFFERENCES] = sums[DIFFERENCES] + if_positive(is_whole, weight * squared, zero);
      sums[RESIDUALS] = sums[RESIDUALS] + if_positive(is_whole, weight * corner * corner, zero);
      sums[WEIGHTS] = sums[WEIGHTS] + if_positive(is_whole, weight, zero);
    }
    UNROLL for (int i = 0; i < NOISE_SUMS; ++i) store_lanes(sums[i], window->terms[i] + x);
  }
  add_columns(window, site, NOISE_SUMS);
  LOCAL const float* sums = window->sums;
  const float white = 0.25f * sums[DIFFERENCES];
  const float smooth = MAX_SMOOTH_AREA * (sums[RESIDUALS] - SMOOTH_RESIDUALS * white);
  const float weights = sums[WEIGHTS] + MIN_PIVOT;
  return fmax(white / weights, fmin(square(if_smooth), smooth / weights));
}

DEVICE bool stands_at_border(Model model, float height_error, Plane frame, Search search) {
  const float outside = fmax(fmax(-model.x, model.x - (float)(frame.width - 1)),
                             fmax(-model.y, model.y - (float)(frame.height - 1)));
  return outside < 0.5f + MAX_OUTSIDE * sqrt(model.area) &&
         model.height > BORDER_DEVIATIONS * search.threshold * height_error;
}

// `overlap` is the sum of the squared overlaps with its neighbours.
DEVICE Blob finish_spot(LOCAL Window* window, const Site* site, Candidate own, Step step,
                        float noise, float overlap, Plane frame, Search search) {
  const Profile profile = begin_profile(window, site, step.model);
  add_shape_sums(window, site, step.model, profile,
                 fmax(FIRST_TOLERANCE * step.model.height, TOLERATED_DEVIATIONS * noise));
  const float per_axes = 1.0f / (window->sums[AXES_NORM] + MIN_PIVOT);
  const float per_diagonals = 1.0f / (window->sums[DIAGONALS_NORM] + MIN_PIVOT);
  const float stretch = square(window->sums[ALONG_AXES] * per_axes) +
                        square(window->sums[ALONG_DIAGONALS] * per_diagonals);
  const float variance =
      noise_variance(window, site, step.model, own.smooth_noise / ((float)site->bin * own.height));

  // (a - b) / (a + b), less what the noise alone would give.
  const float clear_stretch = fmax(stretch - variance * (per_axes + per_diagonals), 0.0f);
  const float elongation =
      fmin(sqrt(clear_stretch) / (2.0f * step.model.height * profile.steepness), MAX_ELONGATION);

  const float gaussian_excess =
      1.0f + DISC_EXCESS * (1.0f - decay(step.model.flatness / DISC_FLATNESS));

  // Binning widens a Gaussian, and keeps its volume.
  const Model model = in_frame(step.model, site, own);
  const float binning = profile.c * (float)(site->bin * site->bin - 1) / 6.0f;
  const float area = fmax(model.area - binning, 0.5f * model.area);
  const float position_variance =
      variance * step.position_variance * (1.0f + OVERLAP_VARIANCE * overlap);
  Blob blob = {clamp(model.x, 0.0f, (float)(frame.width - 1)),
               clamp(model.y, 0.0f, (float)(frame.height - 1)),
               sqrt(area),
               model.height * (model.area / area) * gaussian_excess,
               PI * model.area * model.height / (1.0f - profile.c * square(elongation)),
               2.0f * sqrt(elongation) / (1.0f + elongation),
               (float)site->bin * sqrt(position_variance),
               own.strength};
  const float height_error = own.height * sqrt(variance * step.height_variance);
  const bool stands = own.at_border == 0 || stands_at_border(model, height_error, frame, search);
  const bool is_explained = site->neighbour_count > 0 && step.model.height < MIN_OWN_HEIGHT;
  if (!stands || is_explained || !in_range(blob.radius, search)) blob.height = 0.0f;
  return blob;
}

// What a spot's close neighbours mean for its fit.
typedef struct {
  bool any;
  bool moving;
  bool replace_it;  // One has come to lie on it, and is higher or far larger.
  float overlap;    // The sum of the squared overlaps.
} CloseNeighbours;

DEVICE void note_neighbour(CloseNeighbours* close, Model own, Model other) {
  const float spacing = square(other.x - own.x) + square(other.y - own.y);
  if (spacing > square(CLOSE_SPACING * (sqrt(own.area) + sqrt(other.area)))) return;
  const bool coincide = spacing < fmin(own.area, other.area);
  const bool is_first = other.y < own.y || (other.y == own.y && other.x < own.x);
  close->any = true;
  if (other.state == MOVING || coincide) close->moving = true;
  if (coincide && (other.height > own.height || (other.height == own.height && is_first))) {
    close->replace_it = true;
  }
  const bool is_on_disc = other.flatness > DISC_FLATNESS && spacing < DISC_REACH * other.area;
  if (is_on_disc && own.area < FRAGMENT_AREA * other.area) close->replace_it = true;
  const float softness = decay(0.5f * (own.flatness + other.flatness));
  close->overlap += softness * square(fmin(decay(spacing / (own.area + other.area)), MAX_OVERLAP));
}

// One pass over a spot that has yet to settle. If it does so now, `blob` is set.
DEVICE Model refine_spot(LOCAL Window* window, GLOBAL const float* planes, Plane frame,
                         Search search, GLOBAL const Site* listed, Candidate own,
                         GLOBAL const Model* models, Model before, int pass, Blob* blob) {
  Site site = {listed->left, listed->top,     listed->columns,         listed->rows,
               listed->bin,  listed->is_wide, listed->neighbour_count, {0}};
  if (before.is_narrowed != 0) place_window(&site, own, NARROW_WINDOW * own.radius, frame);
  load_site(window, planes, frame, &site, own);
  CloseNeighbours close = {false, false, false, 0.0f};
  NO_UNROLL for (int i = 0; i < site.neighbour_count; ++i) {
    const Model other = models[listed->neighbours[i]];
    subtract_spot(window, &site, in_window(other, &site, own));
    if (other.height > 0.0f) note_neighbour(&close, before, other);
  }

  const Model start = in_window(first_model(own), &site, own);
  const float noise = fmax(own.noise / ((float)site.bin * own.height), MIN_NOISE);
  const float small_gain = close.any ? SMALL_GAIN_IN_CROWD : SMALL_GAIN_ALONE;
  Step step = {in_window(before, &site, own), 0.0f, 0.0f, 0.0f, false};
  int steps = 0;
  NO_UNROLL while (steps < (close.any ? MAX_STEPS_IN_CROWD : MAX_STEPS_ALONE)) {
    step = fit_step(window, &site, step.model, start, noise);
    ++steps;
    if (step.gain <= small_gain) break;
  }

  const bool is_steady = !close.any || (steps == 1 && step.gain <= small_gain);
  const bool is_too_wide = step.is_cluttered && site.is_wide != 0 && before.is_narrowed == 0;
  // In the first pass the neighbours are rough Gaussians, whose tails are far too wide for discs.
  const bool is_misled =
      pass == 0 && site.neighbour_count > 0 && (is_too_wide || step.model.flatness > 0.0f);
  if (is_too_wide && !is_misled) {
    step.model.is_narrowed = 1;
    step.model.tolerance = FIRST_TOLERANCE;
  }
  step.model.state = is_steady ? STEADY : MOVING;
  const bool is_done = is_steady && !close.moving && !is_misled && !is_too_wide;
  if (is_done || close.replace_it || pass == FIT_PASSES - 1) {
    step.model.state = SETTLED;
    *blob = finish_spot(window, &site, own, step, noise, close.overlap, frame, search);
  }
  if (close.replace_it) {
    step.model.height = 0.0f;
    blob->height = 0.0f;
  }
  return in_frame(step.model, &site, own);
}

#ifndef FOVEA_HOST
// A group fits one spot at a time. `blobs` is mapped, so each crosses the bus in two stores.
// `is_needed` says for each pass whether any spot has yet to settle.
KERNEL(PEAK_THREADS, 1)
void refine_spots(GLOBAL const int* RESTRICT peak_count, Search search, Plane frame, int pass,
                  GLOBAL const float* RESTRICT planes, GLOBAL const Candidate* RESTRICT candidates,
                  GLOBAL const Site* RESTRICT sites, GLOBAL const Model* RESTRICT before,
                  GLOBAL Model* RESTRICT after, GLOBAL int* RESTRICT is_needed,
                  GLOBAL float4* RESTRICT blobs) {
  SHARED Window window;
  const int count = is_needed[pass] != 0 ? min(*peak_count, search.capacity) : 0;
  NO_UNROLL for (int i = group_x(); i < count; i += groups_x()) {
    Model model = before[i];
    const bool was_settled = model.state == SETTLED;
    Blob blob = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
    if (!was_settled) {
      model = refine_spot(&window, planes, frame, search, sites + i, candidates[i], before, model,
                          pass, &blob);
    }
    if (local_x() == 0) after[i] = model;
    if (local_x() == 0 && model.state != SETTLED) is_needed[pass + 1] = 1;
    if (local_x() < 2 && !was_settled && model.state == SETTLED) {
      blobs[2 * i + local_x()] =
          local_x() == 0 ? make_float4(blob.x, blob.y, blob.radius, blob.height)
                         : make_float4(blob.mass, blob.eccentricity, blob.error, blob.strength);
    }
  }
}
#endif
