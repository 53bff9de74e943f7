// A whole look, and the kernel that answers a LookRequest.

DEVICE Sighting sight_outline(LOCAL const Rays* rays, Probe probe, GLOBAL const float* directions,
                              Outline around, LOCAL Fit* fit, LOCAL Tally* tally) {
  LOCAL const Version* best = fit_outline(fit, rays, probe, directions);
  const bool found = best->score > 0.0f;
  Sighting sighting;
  sighting.found = (int)found;
  sighting.outline = around;
  if (found) sighting.outline = best->outline;
  sighting.evidence = weigh_evidence(tally, rays, probe, best->agreement, found);
  return sighting;
}

#ifndef FOVEA_HOST

// The CPU has its own, with the same arithmetic.
DEVICE void sample_rays(LOCAL Polar* polar, Probe probe, GLOBAL const float* directions,
                        GLOBAL const uchar* RESTRICT pixels, Plane plane, int taps) {
  const float weight = probe.sign * reciprocal((float)taps);
  NO_UNROLL for (int tap = 0; tap < taps; ++tap) {
    const Probe moved = probe_of_tap(probe, tap, taps);
    EACH_SAMPLE(ray, i, 0, RAY_SAMPLES) {
      const float t = moved.first + moved.step * (float)i;
      const RayPath path = path_of_tap(moved, ray, directions, tap, taps);
      const float level = read_between(pixels, plane, SAMPLE_BYTES, path.x + t * path.along_x,
                                       path.y + t * path.along_y);
      polar->samples[ray][i] = (tap > 0 ? polar->samples[ray][i] : 0.0f) + weight * level;
    }
  }
  group_barrier();
}

// Samples of one tap are taken again with more if they are too noisy.
DEVICE ProbeLevels sample_and_measure(LOCAL Polar* polar, Probe probe,
                                      GLOBAL const float* directions,
                                      GLOBAL const uchar* RESTRICT pixels, Plane plane) {
  ProbeLevels levels;
  int taps = first_taps(probe);
  do {
    sample_rays(polar, probe, directions, pixels, plane, taps);
    levels = measure_levels(polar, probe, taps);
    taps = taps == 1 ? taps_for(probe, levels) : 1;
  } while (taps > 1);
  return levels;
}

typedef union {
  Polar polar;
  Fit fit;
} Workspace;

// One group. `sightings` has MAX_LOOKS places.
KERNEL(TEAM_THREADS, 1)
void take_looks(GLOBAL const uchar* RESTRICT frame, Plane plane,
                GLOBAL const float* RESTRICT directions, GLOBAL const int* RESTRICT asked,
                GLOBAL Sighting* RESTRICT sightings) {
  SHARED LookRequest request;
  SHARED Workspace work;
  SHARED Rays rays;
  SHARED Tally tally;
  fetch_words(asked, sizeof(LookRequest), (LOCAL int*)&request);
  // PoCL miscompiles barriers in a loop that might not run at all.
  int number = 0;
  do {
    const Outline around = request.around;
    const Probe probe = make_probe(around, request.step);
    const ProbeLevels levels = sample_and_measure(&work.polar, probe, directions, frame, plane);
    read_rays(&work.polar, probe, directions, plane, levels, &rays);
    const Sighting sighting = sight_outline(&rays, probe, directions, around, &work.fit, &tally);
    ONCE {
      request.around = sighting.outline;
      request.step.reach = REACH_FINE;
      sightings[number] = sighting;
    }
    group_barrier();
  } while (++number < request.look_count);
}

#endif
