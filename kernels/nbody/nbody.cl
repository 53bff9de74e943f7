// All-pairs gravity, a leapfrog step, and a camera. A body is (x, y, z, mass).
//
// A group finds the pull of one slice of the sources on a few targets. That is little work, so a
// more urgent stream soon gets its place. Each of its TEAMS of LANES threads takes all the targets,
// TARGETS to a thread, and SHARE of the sources.
//
// Other defines: EQUAL_MASSES, which saves a multiplication for each pair; ADVANCE_THREADS;
// SPOT_THREADS, the side of the camera's groups.
//
// The bodies are padded to whole slices with ones so distant that their inverse distance is 0.

#define BATCH 16  // Iterations that are unrolled together.
// Few groups share a multiprocessor, so each ends sooner: after some 15 us on an H200.
#define RESIDENT_GROUPS 2
#define GROUP_TARGETS (LANES * TARGETS)
#define SLICE (TEAMS * SHARE)

#if SHARE % GROUP_TARGETS != 0
#error "A team's sums take the place of its sources, and a group's targets lie in one share."
#endif

// As in nbody_arguments.hpp.
typedef struct {
  int count;
  float dt;
  float closing_kick;
  float softening_squared;
  float closest_squared;
} NbodyStep;

typedef struct {
  int width;
  int height;
  float pixels_per_unit;
  int reach;
  float falloff;
  float peak_counts;
  float levels_per_count;
  float knee;
} NbodyCamera;

// Adds a share's pull to this thread's targets, as (acceleration, potential). Only a guarded share
// may hold the targets themselves, or a body in the same place. `self` is the first target's index,
// counted from the start of the share.
DEVICE void add_share(LOCAL const float4* share, const float4* targets, float4* sums,
                      NbodyStep leap, int self, bool guarded, bool with_potential) {
  NO_UNROLL for (int first = 0; first < SHARE; first += BATCH) {
    UNROLL for (int i = 0; i < BATCH; ++i) {
      const float4 source = share[first + i];
      UNROLL for (int t = 0; t < TARGETS; ++t) {
        const float dx = source.x - targets[t].x;
        const float dy = source.y - targets[t].y;
        const float dz = source.z - targets[t].z;
        const float squared = fma(dz, dz, fma(dy, dy, fma(dx, dx, leap.softening_squared)));
        float inverse = fast_rsqrt(squared);
        if (guarded && (first + i == self + t * LANES || squared < leap.closest_squared)) {
          inverse = 0.0f;
        }
        const float depth = EQUAL_MASSES ? inverse : source.w * inverse;
        const float strength = depth * (inverse * inverse);
        sums[t].x = fma(dx, strength, sums[t].x);
        sums[t].y = fma(dy, strength, sums[t].y);
        sums[t].z = fma(dz, strength, sums[t].z);
        if (with_potential) sums[t].w += depth;
      }
    }
  }
}

DEVICE float4 add4(float4 a, float4 b) {
  return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

// group_x() picks the targets and group_y() the slice, whose sums go to that row of `partials`. A
// launch that starts past the first source adds to what the earlier ones left.
DEVICE void find_forces(GLOBAL const float4* RESTRICT bodies, GLOBAL float4* RESTRICT partials,
                        LOCAL float4* slice, NbodyStep leap, int first_source,
                        bool with_potential) {
  const int first_target = group_x() * GROUP_TARGETS;
  const int begin = first_source + group_y() * SLICE + local_y() * SHARE;
  LOCAL float4* share = slice + local_y() * SHARE;
  float4 targets[TARGETS];
  float4 sums[TARGETS];
  UNROLL for (int t = 0; t < TARGETS; ++t) {
    targets[t] = bodies[first_target + t * LANES + local_x()];
    sums[t] = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  }
  UNROLL for (int i = 0; i < SHARE; i += LANES) {
    share[i + local_x()] = bodies[begin + i + local_x()];
  }
  group_barrier();

  if (begin < leap.count) {
    if (first_target / SHARE == begin / SHARE || leap.softening_squared < leap.closest_squared) {
      add_share(share, targets, sums, leap, first_target + local_x() - begin, true, with_potential);
    } else {
      add_share(share, targets, sums, leap, 0, false, with_potential);
    }
  }
  group_barrier();
  UNROLL for (int t = 0; t < TARGETS; ++t) share[t * LANES + local_x()] = sums[t];
  group_barrier();

  GLOBAL float4* row = partials + group_y() * groups_x() * GROUP_TARGETS + first_target;
  for (int i = local_y() * LANES + local_x(); i < GROUP_TARGETS; i += TEAMS * LANES) {
    float4 sum = slice[i];
    UNROLL for (int team = 1; team < TEAMS; ++team) sum = add4(sum, slice[team * SHARE + i]);
    row[i] = first_source == 0 ? sum : add4(row[i], sum);
  }
}

ROOMY_KERNEL(LANES, TEAMS, RESIDENT_GROUPS)
void forces(GLOBAL const float4* RESTRICT bodies, GLOBAL float4* RESTRICT partials, NbodyStep leap,
            int first_source) {
  SHARED float4 slice[SLICE];
  find_forces(bodies, partials, slice, leap, first_source, false);
}

ROOMY_KERNEL(LANES, TEAMS, RESIDENT_GROUPS)
void forces_and_potential(GLOBAL const float4* RESTRICT bodies, GLOBAL float4* RESTRICT partials,
                          NbodyStep leap, int first_source) {
  SHARED float4 slice[SLICE];
  find_forces(bodies, partials, slice, leap, first_source, true);
}

// Loads go in batches, so that many are in flight although the order of the sum is fixed.
DEVICE float4 sum_slices(GLOBAL const float4* RESTRICT partials, int slices, int stride) {
  float4 sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  int slice = 0;
  for (; slice + BATCH <= slices; slice += BATCH) {
    UNROLL for (int i = 0; i < BATCH; ++i) {
      sum = add4(sum, partials[(slice + i) * stride]);
    }
  }
  for (; slice < slices; ++slice) sum = add4(sum, partials[slice * stride]);
  return sum;
}

DEVICE float4 move(float4 value, float4 rate, float time) {
  return make_float4(fma(rate.x, time, value.x), fma(rate.y, time, value.y),
                     fma(rate.z, time, value.z), value.w);
}

// Reports the instant of the forces, with one energy for each group, and then leaves it.
KERNEL(ADVANCE_THREADS, 1)
void advance(GLOBAL float4* RESTRICT bodies, GLOBAL float4* RESTRICT velocities,
             GLOBAL const float4* RESTRICT partials, GLOBAL float* RESTRICT positions,
             GLOBAL float* RESTRICT energies, NbodyStep leap, int slices, int padded_count) {
  SHARED float energy[ADVANCE_THREADS];
  const int index = global_x();
  energy[local_x()] = 0.0f;
  if (index < leap.count) {
    const float4 body = bodies[index];
    const float4 sum = sum_slices(partials + index, slices, padded_count);
    const float scale = EQUAL_MASSES ? body.w : 1.0f;
    const float4 pull = make_float4(sum.x * scale, sum.y * scale, sum.z * scale, sum.w * scale);
    const float4 now = move(velocities[index], pull, leap.closing_kick);
    const float speed_squared = fma(now.z, now.z, fma(now.y, now.y, now.x * now.x));
    energy[local_x()] = 0.5f * body.w * (speed_squared - pull.w);
    positions[3 * index] = body.x;
    positions[3 * index + 1] = body.y;
    positions[3 * index + 2] = body.z;

    const float4 midway = move(now, pull, 0.5f * leap.dt);
    velocities[index] = midway;
    bodies[index] = move(body, midway, leap.dt);
  }
  for (int gap = ADVANCE_THREADS / 2; gap > 0; gap /= 2) {
    group_barrier();
    if (local_x() < gap) energy[local_x()] += energy[local_x() + gap];
  }
  if (local_x() == 0) energies[group_x()] = energy[0];
}

DEVICE float spot_weight(NbodyCamera camera, int pixel, float centre) {
  const float offset = (float)pixel - centre;
  return exp(offset * offset * camera.falloff);
}

// One row of threads draws one body, so that its additions fall side by side in memory.
KERNEL(SPOT_THREADS, SPOT_THREADS)
void add_spots(GLOBAL const float* RESTRICT positions, GLOBAL int* RESTRICT counts,
               NbodyCamera camera, int count, int counts_stride) {
  const int index = group_x() * SPOT_THREADS + local_y();
  if (index >= count) return;
  const float x = positions[3 * index] * camera.pixels_per_unit + 0.5f * (camera.width - 1);
  const float y = positions[3 * index + 1] * camera.pixels_per_unit + 0.5f * (camera.height - 1);
  const bool in_view = x > -camera.reach - 1 && x < camera.width + camera.reach &&
                       y > -camera.reach - 1 && y < camera.height + camera.reach;
  if (!in_view) return;

  const int left = max(0, round_to_int(x) - camera.reach);
  const int right = min(camera.width, round_to_int(x) + camera.reach + 1);
  const int top = max(0, round_to_int(y) - camera.reach);
  const int bottom = min(camera.height, round_to_int(y) + camera.reach + 1);
  for (int column = left + local_x(); column < right; column += SPOT_THREADS) {
    const float across = camera.peak_counts * spot_weight(camera, column, x);
    for (int row = top; row < bottom; ++row) {
      const int value = (int)(across * spot_weight(camera, row, y) + 0.5f);
      if (value > 0) atomic_add_global(counts + row * counts_stride + column, value);
    }
  }
}

DEVICE float level_of(NbodyCamera camera, int count) {
  const float linear = (float)count * camera.levels_per_count;
  const float headroom = 255.0f - camera.knee;
  const float excess = linear - camera.knee;
  return excess > 0.0f ? camera.knee + headroom * excess / (headroom + excess) : linear;
}

// Turns counts into levels, four to a thread, and leaves zeros for the next frame.
KERNEL(SPOT_THREADS, SPOT_THREADS)
void develop(GLOBAL int* RESTRICT counts, GLOBAL uchar* RESTRICT image, NbodyCamera camera,
             int counts_stride, int image_stride) {
  const int x = 4 * global_x();
  const int y = global_y();
  if (x >= camera.width || y >= camera.height) return;
  GLOBAL int4* four = (GLOBAL int4*)(counts + y * counts_stride + x);
  const int4 sums = *four;
  *four = make_int4(0, 0, 0, 0);
  store_4_bytes(image + y * image_stride + x,
                floats_to_bytes(level_of(camera, sums.x), level_of(camera, sums.y),
                                level_of(camera, sums.z), level_of(camera, sums.w)));
}
