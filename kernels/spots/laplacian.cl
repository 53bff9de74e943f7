// Locates a spot in a window, by Newton's method on the Laplacian of a Gaussian whose centre and
// width are free. That is blind to a sloping background, and a good start for the fit in refine.cl.
// The CPU compiles this file too, through portable.hpp.
//
// On a GPU a group of PEAK_THREADS measures each peak. They share out the loops over the window,
// and all work out the rest alike. Each sum is made by one thread, in the CPU's order.

#define ORDERS 5
#define MAX_ITERATIONS 5
#define SETTLED_STEP 0.07f
// A kernel a little wider than the spot is less noisy. It must span samples, and fit the window.
#define KERNEL_WIDENING 1.15f
#define MIN_KERNEL_VARIANCE 1.0f
#define MAX_KERNEL_VARIANCE 6.8f
#define TAIL_SQUARED 64.0f
// How far a spot's variance may lie from its level's, as factors. A faint spot is found at a
// level above its own, where there is less noise.
#define VARIANCE_LEEWAY_DOWN 8.0f
#define VARIANCE_LEEWAY_UP 2.4f
// On the rim of something larger, the image slopes and its Laplacian is a ridge. A spot on a slope
// shows only the one, and a long spot only the other. The steeper the slope, the rounder the
// Laplacian has to be.
#define MIN_RIM_SLOPE 0.2f
#define GENTLE_RIM_ROUNDNESS 0.3f
#define STEEP_RIM_ROUNDNESS 0.6f
#define TWO_PI 6.2831853f

// Derivatives of the smoothed window, in units of the kernel's deviation.
typedef struct {
  float x;
  float y;
  float xx;
  float xy;
  float yy;
  float laplacian_x;
  float laplacian_y;
  float laplacian_xx;
  float laplacian_xy;
  float laplacian_yy;
  float value;
} Derivatives;

#define DERIVATIVES 11

// What the threads that measure a peak share.
typedef struct {
  float window[WINDOW * WINDOW];
  float x_weights[ORDERS][WINDOW];
  float y_weights[ORDERS][WINDOW];
  float terms[DERIVATIVES][WINDOW];  // Each column's part of each derivative.
  float sums[DERIVATIVES];
  Falls falls;
  RaftMemory raft;
} FitMemory;

// A Gaussian and its derivatives with respect to its centre, along one axis of the window.
DEVICE void hermite_weights(float centre, float sigma, LOCAL float weights[ORDERS][WINDOW]) {
  const float per_sample = 1.0f / sigma;
  FOR_SHARE(i, WINDOW) {
    const float z = ((float)i - centre) * per_sample;
    const float squared = z * z;
    // Tails that went on falling would reach denormal numbers, which are slow.
    const float limited = 0.5f * (squared + TAIL_SQUARED - fabs(squared - TAIL_SQUARED));
    const float gaussian = decay(0.5f * limited);
    weights[0][i] = gaussian;
    weights[1][i] = gaussian * z;
    weights[2][i] = gaussian * (squared - 1.0f);
    weights[3][i] = gaussian * z * (squared - 3.0f);
    weights[4][i] = gaussian * (squared * (squared - 6.0f) + 3.0f);
  }
}

// In the order of Derivatives.
DEVICE void weigh_column(LOCAL FitMemory* memory, int x) {
  float across[ORDERS];
  float down[ORDERS];
  UNROLL for (int n = 0; n < ORDERS; ++n) {
    across[n] = memory->x_weights[n][x];
    down[n] = 0.0f;
  }
  UNROLL for (int y = 0; y < WINDOW; ++y) {
    const float sample = memory->window[y * WINDOW + x];
    UNROLL for (int n = 0; n < ORDERS; ++n) down[n] += memory->y_weights[n][y] * sample;
  }
  const float terms[DERIVATIVES] = {across[1] * down[0],
                                    across[0] * down[1],
                                    across[2] * down[0],
                                    across[1] * down[1],
                                    across[0] * down[2],
                                    across[3] * down[0] + across[1] * down[2],
                                    across[0] * down[3] + across[2] * down[1],
                                    across[4] * down[0] + across[2] * down[2],
                                    across[3] * down[1] + across[1] * down[3],
                                    across[0] * down[4] + across[2] * down[2],
                                    across[0] * down[0]};
  UNROLL for (int i = 0; i < DERIVATIVES; ++i) memory->terms[i][x] = terms[i];
}

DEVICE Derivatives differentiate(LOCAL FitMemory* memory, float centre_x, float centre_y,
                                 float sigma) {
  hermite_weights(centre_x, sigma, memory->x_weights);
  hermite_weights(centre_y, sigma, memory->y_weights);
  SHARES_DONE();
  FOR_SHARE(x, WINDOW) weigh_column(memory, x);
  SHARES_DONE();
  FOR_SHARE(i, DERIVATIVES) {
    float sum = 0.0f;
    UNROLL for (int x = 0; x < WINDOW; ++x) sum += memory->terms[i][x];
    memory->sums[i] = sum;
  }
  SHARES_DONE();
  LOCAL const float* sums = memory->sums;
  const Derivatives at = {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5],
                          sums[6], sums[7], sums[8], sums[9], sums[10]};
  return at;
}

// The lesser curvature over the mean one: 1 for a circle, 0 for a line or an edge.
DEVICE float roundness_of(float xx, float xy, float yy) {
  const float along = (xx - yy) / (xx + yy);
  const float across = 2.0f * xy / (xx + yy);
  return 1.0f - sqrt(along * along + across * across);
}

DEVICE bool on_rim(Derivatives at) {
  const float slope = sqrt(at.x * at.x + at.y * at.y) / fabs(at.xx + at.yy);
  const float roundness = roundness_of(at.laplacian_xx, at.laplacian_xy, at.laplacian_yy);
  return slope > MIN_RIM_SLOPE &&
         roundness < clamp(slope, GENTLE_RIM_ROUNDNESS, STEEP_RIM_ROUNDNESS);
}

// A spot in a window's own coordinates.
typedef struct {
  float x;
  float y;
  float variance;
  float height;
  float roundness;
  float background;
  bool on_rim;
} Fit;

DEVICE float best_kernel_variance(GLOBAL const Level* level, Fit fit) {
  return KERNEL_WIDENING * fit.variance - level->base_variance;
}

// Improves `fit`. Its height stays 0 if there is no hill to climb.
DEVICE Fit fit_window(LOCAL FitMemory* memory, GLOBAL const Level* level, Fit fit, int iterations) {
  const float min_variance = level->spot_variance / VARIANCE_LEEWAY_DOWN;
  const float max_variance = level->spot_variance * VARIANCE_LEEWAY_UP;
  NO_UNROLL for (int iteration = 0; iteration < iterations; ++iteration) {
    const float kernel_variance =
        clamp(best_kernel_variance(level, fit), MIN_KERNEL_VARIANCE, MAX_KERNEL_VARIANCE);
    const float sigma = sqrt(kernel_variance);
    const Derivatives at = differentiate(memory, fit.x, fit.y, sigma);
    const float curvature = -(at.xx + at.yy);
    const float bilaplacian = at.laplacian_xx + at.laplacian_yy;
    if (curvature <= 0.0f || bilaplacian <= 0.0f) break;

    const float step_x = clamp(-2.0f * at.laplacian_x / bilaplacian, -0.5f, 0.5f);
    const float step_y = clamp(-2.0f * at.laplacian_y / bilaplacian, -0.5f, 0.5f);
    fit.x += sigma * step_x;
    fit.y += sigma * step_y;

    // A blurred Gaussian's variance follows from the ratio of its second and fourth derivatives.
    // On a disc, whole steps would swing to and fro.
    const float blur = level->base_variance + kernel_variance;
    const float seen = 4.0f * kernel_variance * curvature / bilaplacian - blur;
    const float change = 0.6f * (clamp(seen, min_variance, max_variance) - fit.variance);
    fit.variance += change;
    const float spread = (fit.variance + blur) / kernel_variance;
    fit.height = curvature * spread * spread / (2.0f * TWO_PI * fit.variance);
    fit.background =
        at.value / (TWO_PI * kernel_variance) - fit.height * fit.variance / (fit.variance + blur);
    fit.roundness = roundness_of(at.xx, at.xy, at.yy);
    fit.on_rim = on_rim(at);
    if (fabs(step_x) + fabs(step_y) + 0.25f * fabs(change) / fit.variance < SETTLED_STEP) break;
  }
  return fit;
}
