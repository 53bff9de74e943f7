// One text for a GPU's group of threads and for one CPU thread. Work is written as loops over
// independent items, with a barrier wherever a loop reads what an earlier one wrote. A group shares
// each loop out; the CPU runs it whole, and its compiler vectorises it. Sums have a fixed order, so
// both give the same bits.
//
//   EACH(item, count)               at most TEAM_THREADS items
//   EACH_BESIDE(item, count)        at most half as many, on threads that a short EACH leaves idle
//   EACH_LAST(item, count)          at most SELECTION_THREADS, on the last threads
//   EACH_PAIR(row, rows, column, columns)                    at most TEAM_THREADS in all
//   EACH_ROW(row, rows, columns) { EACH_COLUMN(column, columns) ... }   any number of rows
//   EACH_SAMPLE(ray, i, from, end)  those samples of every ray
//   EACH_SELECTION(item, count)     at most 4, each of which calls select_rank()
//   ONCE

#define RAY_SAMPLES 32
#define SELECTION_THREADS 64

#ifdef FOVEA_HOST

#define group_barrier()
#define PARTLY_UNROLL UNROLL
// A short loop that was unrolled would not be vectorised.
#define EACH_FROM(item, from, count)           \
  _Pragma("GCC ivdep") _Pragma("GCC unroll 1") \
  for (int item = (from), item##_end = (count); item < item##_end; ++item)
#define EACH(item, count) EACH_FROM(item, 0, count)
#define EACH_BESIDE EACH
#define EACH_LAST EACH
#define EACH_ROW(row, rows, columns) for (int row = 0; row < (rows); ++row)
#define EACH_COLUMN EACH
#define EACH_PAIR(row, rows, column, columns) EACH_ROW(row, rows, columns) EACH(column, columns)
#define EACH_SAMPLE(ray, i, from, end) EACH_ROW(ray, RAYS, RAY_SAMPLES) EACH_FROM(i, from, end)
#define EACH_SELECTION(item, count) EACH_ROW(item, count, SELECTION_THREADS)
#define ONCE

#else

// Compiling takes time in proportion to the code, and the first frame waits for it.
#define PARTLY_UNROLL _Pragma("unroll 8")
#define UNROLL_IN_PAIRS _Pragma("unroll 2")

// A loop of one turn, or of none.
#define WITH(item, value, condition) \
  for (int item = (value), item##_due = (condition); item##_due != 0; item##_due = 0)
#define EACH(item, count) WITH(item, local_x(), item < (count))
#define EACH_BESIDE(item, count) \
  WITH(item, local_x() - TEAM_THREADS / 2, (uint)item < (uint)(count))
#define EACH_LAST(item, count) \
  WITH(item, local_x() - (TEAM_THREADS - SELECTION_THREADS), (uint)item < (uint)(count))
#define EACH_ROW(row, rows, columns) \
  NO_UNROLL for (int row = local_x() / (columns); row < (rows); row += TEAM_THREADS / (columns))
#define EACH_COLUMN(column, columns) WITH(column, local_x() % (columns), 1)
#define EACH_PAIR(row, rows, column, columns) \
  WITH(row, local_x() / (columns), row < (rows)) EACH_COLUMN(column, columns)
#define EACH_SAMPLE(ray, i, from, end)                                                \
  WITH(i, local_x() % RAY_SAMPLES, i >= (from) && i < (end))                          \
  UNROLL_IN_PAIRS for (int base = 0; base < RAYS; base += TEAM_THREADS / RAY_SAMPLES) \
  WITH(ray, base + local_x() / RAY_SAMPLES, 1)
#define EACH_SELECTION(item, count) WITH(item, local_x() / SELECTION_THREADS, item < (count))
#define ONCE if (local_x() == 0)

// Copies a small request in one read, since it may be across the bus.
DEVICE void fetch_words(GLOBAL const int* from, int bytes, LOCAL int* to) {
  EACH(word, bytes / (int)sizeof(int)) to[word] = from[word];
  group_barrier();
}

#endif

// The arguments of reciprocal() and root() count as at least this, and must be below its inverse.
// In that range NVIDIA's correctly rounded operations need none of their branches, which keep a
// thread from overlapping one with another.
#define TINY 1e-30f

DEVICE float reciprocal(float value) {
  value = fmax(value, TINY);
#ifdef FOVEA_PTX
  float guess;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(value));
  return fma(guess, fma(-guess, value, 1.0f), guess);
#else
  return 1.0f / value;
#endif
}

DEVICE float root(float value) {
  value = fmax(value, TINY);
#ifdef FOVEA_PTX
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
  const float guess = value * inverse;
  return fma(fma(-guess, guess, value), 0.5f * inverse, guess);
#else
  return sqrt(value);
#endif
}

// Stores the one of RAYS values that has `rank` others before it in rising order.
DEVICE void select_rank(LOCAL const float* RESTRICT values, int rank, LOCAL float* selected) {
#ifdef FOVEA_HOST
  int below[RAYS] = {};
  for (int other = 0; other < RAYS; ++other) {
    UNROLL for (int ray = 0; ray < RAYS; ++ray) below[ray] += (int)(values[other] < values[ray]);
  }
  // Equal values share a count, which may then fall short of the rank.
  int best = 0;
  for (int ray = 0; ray < RAYS; ++ray)
    best = max(best, (below[ray] * SELECTION_THREADS + ray) & -(int)(below[ray] <= rank));
  *selected = values[best % SELECTION_THREADS];
#else
  const int ray = local_x() % SELECTION_THREADS;
  if (ray >= RAYS) return;
  const float value = values[ray];
  float below = 0.0f;
  float above = 0.0f;
  PARTLY_UNROLL for (int other = 0; other < RAYS; ++other) {
    below += values[other] < value ? 1.0f : 0.0f;
    above += values[other] > value ? 1.0f : 0.0f;
  }
  if (below > (float)rank || above >= (float)(RAYS - rank)) return;
  // Of equal values, the first is stored.
  NO_UNROLL for (int other = 0; below + above < RAYS - 1 && other < ray; ++other) {
    if (values[other] == value) return;
  }
  *selected = value;
#endif
}

// The largest key (rank 0) or the next (rank 1); 0 if there is none. Keys above 0 are distinct.
DEVICE int largest_key(LOCAL const int* keys, int count, int rank) {
  int first = 0;
  for (int i = 0; i < count; ++i) first = max(first, keys[i]);
#ifdef FOVEA_HOST
  if (rank == 0) return first;
#endif
  // Smaller keys wrap around, and keep their order.
  uint gap = (uint)-first;
  for (int i = 0; i < count; ++i) gap = max(gap, (uint)(keys[i] - first));
  return rank == 0 ? first : first + (int)gap;
}

// A long sum is split into this many, each of every PARTS-th term.
#define PARTS 8

// `count` is a constant multiple of PARTS.
DEVICE float sum_of(LOCAL const float* terms, int count) {
  float parts[PARTS];
  for (int part = 0; part < PARTS; ++part) {
    parts[part] = terms[part];
    UNROLL for (int i = PARTS; i < count; i += PARTS) parts[part] += terms[i + part];
  }
  return ((parts[0] + parts[4]) + (parts[2] + parts[6])) +
         ((parts[1] + parts[5]) + (parts[3] + parts[7]));
}
