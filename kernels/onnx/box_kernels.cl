// Finds a detector's boxes in three launches: list the candidates above the threshold, sort them,
// and suppress duplicates. The list's order depends on timing, but the sorted order does not.

// The first two kernels give each candidate a column of SLICES threads.
#define COLUMNS 32
#define SLICES 8
// The last one settles this many candidates at a time, with a thread for each.
#define BATCH 256
#define BATCH_WORDS (BATCH / 32)
// Loops load this many items before they use the first.
#define IN_FLIGHT 16

#ifdef FOVEA_CUDA
#define popcount __popc
#define global_group_barrier() group_barrier()
#else
// The group's threads also see what the others have written to global memory.
#define global_group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

typedef struct {
  int boxes;
  int truncated;
} BoxSummary;

ROOMY_KERNEL(COLUMNS, SLICES, 4)
void list_candidates(GLOBAL const uchar* RESTRICT tensor, BoxFormat format, float score_min,
                     GLOBAL int* count, GLOBAL Box* RESTRICT listed, GLOBAL uint64* RESTRICT keys) {
  SHARED BestClass parts[SLICES][COLUMNS];
  const int candidate = global_x();
  const float objectness =
      candidate < format.candidates ? objectness_of(tensor, format, candidate) : 0.0f;
  const bool may_pass = format.kind == BOXES_V8 ? objectness > 0.0f : objectness > score_min;
  BestClass best = {0.0f, 0};
  if (may_pass) best = best_class(tensor, format, candidate, local_y(), SLICES);
  parts[local_y()][local_x()] = best;
  group_barrier();

  if (local_y() != 0 || !may_pass) return;
  UNROLL
  for (int slice = 1; slice < SLICES; ++slice) {
    best = better_class(best, parts[slice][local_x()].score, parts[slice][local_x()].index);
  }
  const Box box = decode_box(tensor, format, candidate, objectness, best, score_min);
  if (box.score == 0.0f) return;
  const int place = atomic_add_global(count, 1);
  listed[place] = box;
  keys[place] = rank_key(box);
}

// No two keys are equal, so a candidate's place is the number of larger ones. Both lists have room
// for a batch beyond their end.
ROOMY_KERNEL(COLUMNS, SLICES, 4)
void sort_candidates(GLOBAL const int* RESTRICT count, GLOBAL const Box* RESTRICT listed,
                     GLOBAL const uint64* RESTRICT keys, GLOBAL Box* RESTRICT sorted) {
  SHARED int parts[SLICES][COLUMNS];
  const int total = *count;
  const int own = global_x();
  const Box box = listed[own];
  const uint64 key = rank_key(box);
  int better = 0;
  for (int first = local_y(); own < total && first < total; first += IN_FLIGHT * SLICES) {
    UNROLL
    for (int other = 0; other < IN_FLIGHT * SLICES; other += SLICES) {
      better += (first + other < total) & (keys[first + other] > key);
    }
  }
  parts[local_y()][local_x()] = better;
  group_barrier();

  if (local_y() != 0 || own >= total) return;
  UNROLL
  for (int slice = 1; slice < SLICES; ++slice) better += parts[slice][local_x()];
  if (better < MAX_CANDIDATES) sorted[better] = box;
}

DEVICE bool outlasts_kept(Box box, GLOBAL const Box* kept, int count, float iou_max) {
  bool is_left = true;
  for (int first = 0; is_left && first < count; first += IN_FLIGHT) {
    UNROLL
    for (int i = 0; i < IN_FLIGHT; ++i) {
      is_left &= !is_duplicate(kept[min(first + i, count - 1)], box, iou_max);
    }
  }
  return is_left;
}

// For each box of the batch that has a score, sets a bit for each better one that would suppress
// it. Those bits are a triangle, whose tiles of 32 by 32 are dealt out to runs of 32 threads.
DEVICE void find_rivals(LOCAL const Box* batch, int count, float iou_max, LOCAL uint* rivals) {
  const int words = (count + 31) / 32;
  for (int tile = local_x() / 32; tile < words * (words + 1) / 2; tile += BATCH_WORDS) {
    int own_word = 0;
    int word = tile;
    while (word > own_word) word -= ++own_word;
    const int own = 32 * own_word + local_x() % 32;
    const Box box = batch[own];
    uint bits = 0;
    if (box.score > 0.0f) {
      UNROLL
      for (int bit = 0; bit < 32; ++bit) {
        bits |= (uint)is_duplicate(batch[32 * word + bit], box, iou_max) << bit;
      }
    }
    rivals[word * BATCH + own] = word < own_word ? bits : bits & ((1u << own % 32) - 1);
  }
}

DEVICE bool has_any(const uint* rivals, LOCAL const int* set) {
  uint common = 0;
  UNROLL
  for (int word = 0; word < BATCH_WORDS; ++word) common |= rivals[word] & (uint)set[word];
  return common != 0;
}

// How many of a set's members come before `end`.
DEVICE int count_before(LOCAL const int* set, int end) {
  int count = 0;
  UNROLL
  for (int word = 0; word < BATCH_WORDS; ++word) {
    const int bits = clamp(end - 32 * word, 0, 32);
    count += popcount((uint)set[word] & (uint)(((uint64)1 << bits) - 1));
  }
  return count;
}

// Greedy suppression, in rounds: a box is dropped once a rival is kept, and is kept once no rival
// is still open. The best open box is settled in each round, and usually nearly all the others.
// `kept` is on the device, and `rows` is its copy for the host.
ROOMY_KERNEL(BATCH, 1, 1)
void suppress_duplicates(GLOBAL int* count, GLOBAL const Box* RESTRICT sorted, BoxLimits limits,
                         GLOBAL Box* kept, GLOBAL Box* RESTRICT rows,
                         GLOBAL BoxSummary* RESTRICT summary) {
  SHARED Box batch[BATCH];
  SHARED uint all_rivals[BATCH_WORDS * BATCH];
  SHARED int open_set[BATCH_WORDS];
  SHARED int kept_set[BATCH_WORDS];
  const int listed = *count;
  const int total = min(listed, MAX_CANDIDATES);
  const int own_word = local_x() / 32;
  const uint own_bit = 1u << local_x() % 32;
  int kept_count = 0;
  int first = 0;
  do {
    if (local_x() < BATCH_WORDS) open_set[local_x()] = kept_set[local_x()] = 0;
    Box own = sorted[first + local_x()];
    bool is_open =
        first + local_x() < total && outlasts_kept(own, kept, kept_count, limits.iou_max);
    if (!is_open) own.score = 0.0f;
    batch[local_x()] = own;
    group_barrier();

    if (is_open) atomic_add_local(&open_set[own_word], (int)own_bit);
    find_rivals(batch, min(total - first, BATCH), limits.iou_max, all_rivals);
    group_barrier();

    uint rivals[BATCH_WORDS];
    UNROLL
    for (int word = 0; word < BATCH_WORDS; ++word) {
      rivals[word] = is_open && word <= own_word ? all_rivals[word * BATCH + local_x()] : 0;
    }
    bool is_kept = false;
    bool is_done = false;
    do {
      const bool drops = is_open && has_any(rivals, kept_set);
      const bool keeps = is_open && !drops && !has_any(rivals, open_set);
      is_done = count_before(open_set, BATCH) == 0;
      group_barrier();
      if (keeps) atomic_add_local(&kept_set[own_word], (int)own_bit);
      if (keeps || drops) atomic_add_local(&open_set[own_word], (int)(0u - own_bit));
      is_kept |= keeps;
      is_open &= !(keeps || drops);
      group_barrier();
    } while (!is_done);

    const int row = kept_count + count_before(kept_set, local_x());
    if (is_kept && row < limits.max_boxes) kept[row] = rows[row] = own;
    kept_count += count_before(kept_set, BATCH);
    first += BATCH;
    global_group_barrier();
  } while (first < total && kept_count <= limits.max_boxes);

  if (local_x() != 0) return;
  const BoxSummary result = {min(kept_count, limits.max_boxes),
                             kept_count > limits.max_boxes || listed > total};
  *summary = result;
  *count = 0;  // For the next frame.
}
