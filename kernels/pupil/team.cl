// One text for a GPU's group of threads and for one CPU thread. Work is written as loops over
// independent items, with a barrier wherever a loop reads what an earlier one wrote. A group shares
// each loop out; the CPU runs it whole, and its compiler vectorises it. Sums have a fixed order, so
// both give the same bits.

#ifdef FOVEA_HOST

#define group_barrier()
// A short loop that was unrolled would not be vectorised.
#define EACH(item, count) \
  _Pragma("GCC ivdep") _Pragma("GCC unroll 1") for (int item = 0, item##_end = (count); item < item##_end; ++item)
#define EACH_ROW(row, rows, columns) for (int row = 0; row < (rows); ++row)
#define EACH_COLUMN EACH
#define EACH_BESIDE EACH
#define EACH_OF_GRID(row, rows, column, columns) EACH_ROW(row, rows, columns) EACH(column, columns)
#define EACH_SELECTION(item, count) EACH_ROW(item, count, 1)
#define ONCE

#else

#define EACH(item, count) for (int item = local_x(); item < (count); item += TEAM_THREADS)
// On the second half of the threads, so that it runs beside an EACH. It has at most that many items.
#define EACH_BESIDE(item, count) \
  for (int item = local_x() - TEAM_THREADS / 2; item >= 0 && item < (count); item += TEAM_THREADS)
#define EACH_OF_GRID(row, rows, column, columns)                                    \
  for (int item = local_x(), row = item / (columns), column = item % (columns);     \
       item < (rows) * (columns);                                                   \
       item += TEAM_THREADS, row = item / (columns), column = item % (columns))
// A grid in two parts, with room for work on the row between them. `columns` divides TEAM_THREADS.
#define EACH_ROW(row, rows, columns) \
  for (int row = local_x() / (columns); row < (rows); row += TEAM_THREADS / (columns))
#define EACH_COLUMN(column, columns) \
  for (int column = local_x() % (columns); column < (columns); column += (columns))
// Each item gets SELECTION_THREADS threads, to call select_rank() with.
#define SELECTION_THREADS 64
#define EACH_SELECTION(item, count) EACH_ROW(item, count, SELECTION_THREADS)
#define ONCE if (local_x() == 0)

// Copies a small request in one read, since it may be across the bus.
DEVICE void fetch_words(GLOBAL const int* from, int bytes, LOCAL int* to) {
  EACH(word, bytes / (int)sizeof(int)) to[word] = from[word];
  group_barrier();
}

#endif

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
    best = max(best, (below[ray] * 64 + ray) & -(int)(below[ray] <= rank));
  *selected = values[best % 64];
#else
  const int ray = local_x() % SELECTION_THREADS;
  if (ray >= RAYS) return;
  const float value = values[ray];
  int below = 0;
  UNROLL for (int other = 0; other < RAYS; ++other) {
    below += (int)(values[other] < value) | ((int)(values[other] == value) & (int)(other < ray));
  }
  if (below == rank) *selected = value;
#endif
}

// The largest key (rank 0) or the next (rank 1); 0 if there is none. Keys above 0 are distinct.
DEVICE int largest_key(LOCAL const int* keys, int count, int rank) {
  int first = 0;
  for (int i = 0; i < count; ++i) first = max(first, keys[i]);
  if (rank == 0) return first;
  int second = 0;
  for (int i = 0; i < count; ++i) second = max(second, keys[i] & -(int)(keys[i] < first));
  return second;
}

// A long sum is split into this many, each of every PARTS-th term.
#define PARTS 8

DEVICE float sum_of_parts(LOCAL const float* parts) {
  return ((parts[0] + parts[4]) + (parts[2] + parts[6])) +
         ((parts[1] + parts[5]) + (parts[3] + parts[7]));
}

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
