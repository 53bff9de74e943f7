// Ranks a classifier's scores, and sums the exponentials for their softmax.

#define MAX_RANKS 32

typedef struct {
  float exponentials;  // The sum of exp(value - the largest).
  Maximum best[MAX_RANKS];
} Ranking;

// The best of every `step`th class from `first` on that ranks after `previous`.
DEVICE Maximum next_class(GLOBAL const uchar* scores, int type, int classes, int first, int step,
                          Maximum previous) {
  Maximum best = no_maximum();
  for (int index = first; index < classes; index += step) {
    const Maximum found = {map_element(scores, type, index), index};
    if (ranks_before(previous, found) && found.value > best.value) best = found;
  }
  return best;
}

DEVICE Maximum before_all_classes() {
  const Maximum start = {INFINITY, -1};
  return start;
}

DEVICE float sum_exponentials(GLOBAL const uchar* scores, int type, int classes, int first,
                              int step, float largest) {
  float sum = 0.0f;
  for (int index = first; index < classes; index += step) {
    sum += portable_exp(map_element(scores, type, index) - largest);
  }
  return sum;
}

#ifndef FOVEA_HOST
// One group does it all.
KERNEL(MAXIMUM_THREADS, 1)
void rank_classes(GLOBAL const uchar* RESTRICT scores, int classes, int ranks,
                  GLOBAL Ranking* RESTRICT ranking) {
  SHARED Maximum shared[MAXIMUM_THREADS];
  SHARED Maximum best[MAX_RANKS];
  SHARED float sums[MAXIMUM_THREADS];
  const int thread = local_x();
  int rank = 0;
  do {
    Maximum previous = before_all_classes();
    if (rank > 0) previous = best[rank - 1];
    const Maximum own = next_class(scores, ELEMENT, classes, thread, MAXIMUM_THREADS, previous);
    reduce_maxima(shared, own, 1, MAXIMUM_THREADS);
    if (thread == 0) best[rank] = shared[0];
    group_barrier();
  } while (++rank < ranks);

  sums[thread] = sum_exponentials(scores, ELEMENT, classes, thread, MAXIMUM_THREADS, best[0].value);
  group_barrier();
  UNROLL for (int step = MAXIMUM_THREADS / 2; step > 0; step /= 2) {
    if (thread < step) sums[thread] += sums[thread + step];
    group_barrier();
  }
  if (thread == 0) ranking->exponentials = sums[0];
  if (thread < ranks) ranking->best[thread] = best[thread];
}
#endif
