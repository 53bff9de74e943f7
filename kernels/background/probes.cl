// The light and the noise of the whole frame, from a few places that are spread over it. Medians of
// those are found by ranking each among all, which a GPU does with a thread for each.

#define PROBE_PIXELS 4
// Coprime with PROBES. It gives each probe a row of its own, far from its neighbours'.
#define PROBE_ROW_STEP 27
#define MIN_PROBES 12
#define LEFT_OUT 0x7fffffff
// A probe has changed if it has by 2^-CHANGE_SHIFT of its level.
#define CHANGE_SHIFT 6
#define MAX_LIGHT_RATIO 64
// Fields of a sum of votes.
#define VOTE_USABLE 1
#define VOTE_BRIGHTER (1 << 8)
#define VOTE_DARKER (1 << 16)
#define VOTE_FIELD 0xff
// Standard deviations of a pixel for each upper quartile of a probe's change: sqrt(2) / 1.15.
#define SIGMAS_PER_QUARTILE (RATIO_ONE * 123 / 100)
// The scene's noise and brightness follow the probes with this time constant, in frames.
#define SCENE_FRAMES 8

typedef struct VECTOR_ALIGNED {
  int before;
  int now;
  int roughness;  // It stands in for a change of level in the first frame.
  int is_held;
} Probe;

// What a frame's first kernel leaves for its second, which replaces the Scene.
typedef struct {
  int age;
  int noise;
  int brightness;
  int has_outlines;
  Light light;
  Probe probes[PROBES];
} Survey;

DEVICE void begin_survey(GLOBAL Survey* survey, GLOBAL const Scene* scene, Light light) {
  survey->age = scene->age;
  survey->noise = scene->noise;
  survey->brightness = scene->brightness;
  survey->has_outlines = scene->has_outlines;
  survey->light = light;
}

DEVICE Probe read_probe(int index, GLOBAL const uchar* in, GLOBAL const Scene* scene,
                        GLOBAL const uint64* held, Settings settings) {
  const int x = (2 * index + 1) * settings.width / (2 * PROBES);
  const int y = (2 * (index * PROBE_ROW_STEP % PROBES) + 1) * settings.height / (2 * PROBES);
  int level[PROBE_PIXELS];
  UNROLL for (int i = 0; i < PROBE_PIXELS; ++i) {
    level[i] = frame_level(in, min(x + i, settings.width - 1), y, settings);
  }
  const Probe probe = {scene->probes[index], (level[0] + level[1] + level[2] + level[3]) >> 2,
                       magnitude(level[0] - level[1] - level[2] + level[3]) / 3,
                       mask_bit(held, x, y, settings) ? 1 : 0};
  return probe;
}

// One that is black or white in both frames says nothing.
DEVICE bool is_clipped(Probe probe, Settings settings) {
  return probe.now == probe.before && (probe.now == 0 || probe.now == settings.highest);
}

DEVICE bool shows_light(Probe probe, Settings settings) {
  return probe.is_held == 0 && probe.before > 0 && !is_clipped(probe, settings);
}

DEVICE int light_vote(Probe probe, Settings settings) {
  if (!shows_light(probe, settings)) return 0;
  const int change = probe.now - probe.before;
  if (magnitude(change) <= probe.before >> CHANGE_SHIFT) return VOTE_USABLE;
  return VOTE_USABLE + (change > 0 ? VOTE_BRIGHTER : VOTE_DARKER);
}

// Whether many more probes went one way than the other. A smaller change is taken as drift.
DEVICE bool light_has_changed(int votes, int age, Settings settings) {
  const int lead = magnitude(((votes / VOTE_BRIGHTER) & VOTE_FIELD) - votes / VOTE_DARKER);
  return age > 0 && settings.frozen == 0 && lead >= MIN_PROBES &&
         8 * lead > 3 * (votes & VOTE_FIELD);
}

DEVICE int probe_ratio(Probe probe, Settings settings) {
  if (!shows_light(probe, settings)) return LEFT_OUT;
  const int64 ratio = ((int64)max(probe.now, 0) << RATIO_BITS) / probe.before;
  return (int)min(ratio, (int64)(MAX_LIGHT_RATIO * RATIO_ONE));
}

DEVICE int probe_offset(Probe probe, Settings settings) {
  return shows_light(probe, settings) ? probe.now - probe.before : LEFT_OUT;
}

// Whether it is the one at so many quarters of those that are not left out.
DEVICE bool is_quartile(LOCAL const int* values, int index, int quarters) {
  const int value = values[index];
  int rank = 0;
  int count = 0;
  for (int other = 0; other < PROBES; ++other) {
    rank += values[other] < value || (values[other] == value && other < index) ? 1 : 0;
    count += values[other] != LEFT_OUT ? 1 : 0;
  }
  return count > 0 && rank == count * quarters / 4;
}

// Light scales the levels, and a camera's black level shifts them. A shift must fit clearly better.
// This is one probe's vote for it.
DEVICE int64 shift_lead(Probe probe, Light medians, Settings settings) {
  if (!shows_light(probe, settings)) return 0;
  const Light scaled = {medians.ratio, 0};
  const Light shifted = {RATIO_ONE, medians.offset};
  const int scaled_error = magnitude(probe.now - in_new_light(probe.before, scaled, settings));
  const int shifted_error = magnitude(probe.now - in_new_light(probe.before, shifted, settings));
  return (int64)3 * scaled_error - (int64)4 * shifted_error;
}

DEVICE Light choose_light(LOCAL const int64* shift_leads, Light medians) {
  int64 sum = 0;
  for (int index = 0; index < PROBES; ++index) sum += shift_leads[index];
  const Light light = {sum > 0 ? RATIO_ONE : medians.ratio, sum > 0 ? medians.offset : 0};
  return light;
}

// Probes on foreground are left out, unless nearly all are: the noise may then have risen.
DEVICE int probe_noise(Probe probe, int held_probes, int age, Light light, Settings settings) {
  if (age == 0) return probe.roughness;
  if (is_clipped(probe, settings) || (probe.is_held != 0 && 4 * held_probes <= 3 * PROBES)) {
    return LEFT_OUT;
  }
  return magnitude(probe.now - in_new_light(probe.before, light, settings));
}

// A model that is frozen from its first frame must still come to know the noise.
DEVICE bool scene_learns(int age, Settings settings) {
  return settings.frozen == 0 || age < SCENE_FRAMES;
}

// Sums over the probes, and the upper quartile of probe_noise().
typedef struct {
  int brightness;
  int noisy_probes;   // Those that probe_noise() does not leave out.
  int steady_probes;  // Those that show the light, and have changed by less than the threshold.
  int steady_levels;  // Each divided by PROBES.
  int steady_change;
  int noise_quartile;
} ProbeSums;

// One probe's part of them.
DEVICE ProbeSums probe_sums(Probe probe, int noise, GLOBAL const Survey* survey,
                            Settings settings) {
  const int expected = in_new_light(probe.before, survey->light, settings);
  const int change = probe.now - expected;
  const int threshold = scene_threshold(survey->noise, survey->brightness, settings);
  const int counts = shows_light(probe, settings) && magnitude(change) <= threshold ? 1 : 0;
  const ProbeSums sums = {magnitude(probe.now) / PROBES, noise != LEFT_OUT ? 1 : 0, counts,
                          counts * expected / PROBES, counts * change, 0};
  return sums;
}

// A mean, unlike a median, has errors that cancel from one frame to the next.
DEVICE int light_drift(ProbeSums sums, int threshold) {
  const int64 levels = (int64)sums.steady_levels * PROBES;
  if (sums.steady_probes < MIN_PROBES || levels <= (int64)threshold * sums.steady_probes) return 0;
  return clamp((int)((int64)sums.steady_change * (1 << GAIN_BITS) / levels), -MAX_GAIN, MAX_GAIN);
}

DEVICE void update_scene(GLOBAL Scene* scene, GLOBAL const Survey* survey, ProbeSums sums,
                         Settings settings) {
  const int age = survey->age;
  scene->has_outlines = 0;
  if (!scene_learns(age, settings)) return;
  const int threshold = scene_threshold(survey->noise, survey->brightness, settings);
  int noise = sums.noisy_probes >= MIN_PROBES ? min(sums.noise_quartile, MAX_THRESHOLD) : 0;
  noise = scale_by_ratio(noise, SIGMAS_PER_QUARTILE);
  // One disturbed frame must not blind the next ones.
  if (age > 1) noise = min(noise, threshold);
  const int frames = clamp(age, 1, SCENE_FRAMES);
  const int lit = in_new_light(survey->brightness, survey->light, settings);
  scene->noise = survey->noise + (noise - survey->noise) / frames;
  scene->brightness = lit + (sums.brightness - lit) / frames;
  scene->drift = age > 0 ? light_drift(sums, threshold) : 0;
  scene->age = min(age + 1, MAX_AGE);
}
