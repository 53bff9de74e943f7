// Chooses the components to report, and writes them in the order of their roots. A thread has one
// cell, except in find_cutoff(). `roots` has a bit for each node of a cell that is a root.

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define SCAN_BLOCK 16
#define MOMENTS_VECTORS ((int)(sizeof(Moments) / sizeof(uint4)))

// One word holds two sets of nodes, or two counts: low for components above the cutoff, and high
// for those that tie with it.
#define TIES_SHIFT 16
DEVICE int larger_field(uint both) { return both & ((1u << TIES_SHIFT) - 1); }
DEVICE int ties_field(uint both) { return both >> TIES_SHIFT; }
DEVICE int count_both(uint nodes) {
  return popcount((uint)larger_field(nodes)) + (popcount((uint)ties_field(nodes)) << TIES_SHIFT);
}

DEVICE int area_at(GLOBAL const Moments* RESTRICT moments, int node_in_cell) {
  return moments[global_x() * CELL_NODES + node_in_cell].area;
}

DEVICE uint choose_roots(uint roots, GLOBAL const Moments* RESTRICT moments, Limits limits,
                         int cutoff_area) {
  uint chosen = 0;
  UNROLL for (int node = 0; node < CELL_NODES; ++node) {
    const int area = (roots >> node & 1) != 0 ? area_at(moments, node) : -1;
    if (!is_within(limits, area) || area < cutoff_area) continue;
    chosen |= 1u << (area == cutoff_area ? node + TIES_SHIFT : node);
  }
  return chosen;
}

// The areas that are within the limits, in no particular order.
KERNEL(LIST_THREADS, 1)
void list_areas(int cell_count, GLOBAL const uint* RESTRICT roots,
                GLOBAL const Moments* RESTRICT moments, Limits limits, GLOBAL int* areas,
                GLOBAL int* area_count) {
  SHARED int group_count;
  SHARED int group_start;
  if (local_x() == 0) group_count = 0;
  group_barrier();
  const uint own_roots = global_x() < cell_count ? roots[global_x()] : 0;
  const uint chosen = own_roots != 0 ? choose_roots(own_roots, moments, limits, 0) : 0;
  int next = chosen != 0 ? atomic_add_local(&group_count, popcount(chosen)) : 0;
  group_barrier();
  if (local_x() == 0 && group_count > 0) group_start = atomic_add_global(area_count, group_count);
  group_barrier();
  for (uint rest = chosen; rest != 0; rest &= rest - 1) {
    areas[group_start + next++] = area_at(moments, lowest_bit(rest));
  }
}

// Counts the digits at `shift` of the areas whose higher digits are those of `prefix`. Most areas
// have the same one, so a thread adds a run of them at once.
DEVICE void count_digits(GLOBAL const int* RESTRICT areas, int count, int prefix, int shift,
                         LOCAL int* histogram) {
  int run_digit = 0;
  int run = 0;
  for (int index = local_x(); index < count; index += LIST_THREADS) {
    const int digit = (areas[index] ^ prefix) >> shift;
    if (digit >= DIGITS) continue;
    if (digit != run_digit) {
      atomic_add_local(histogram + run_digit, run);
      run_digit = digit;
      run = 0;
    }
    ++run;
  }
  atomic_add_local(histogram + run_digit, run);
}

// A radix selection by one group, with a thread for each digit. It empties the list of areas.
KERNEL(DIGITS, 1)
void find_cutoff(GLOBAL const int* RESTRICT areas, GLOBAL int* area_count, int rows,
                 GLOBAL Cutoff* result) {
  SHARED int histogram[DIGITS];
  SHARED Cutoff cutoff;
  SHARED int count;
  const int digit = local_x();
  if (digit == 0) {
    count = *area_count;
    *area_count = 0;
    cutoff.area = 0;
    cutoff.ties = count > rows ? rows : 0;
  }
  group_barrier();
  for (int shift = count > rows ? 32 - DIGIT_BITS : -1; shift >= 0; shift -= DIGIT_BITS) {
    const Cutoff so_far = cutoff;
    histogram[digit] = 0;
    group_barrier();
    count_digits(areas, count, so_far.area, shift, histogram);
    group_barrier();
    int room = so_far.ties;
    for (int larger = digit + 1; larger < DIGITS; ++larger) room -= histogram[larger];
    if (room > 0 && room <= histogram[digit]) {
      cutoff.area = so_far.area | digit << shift;
      cutoff.ties = room;
    }
    group_barrier();
  }
  if (digit == 0) *result = cutoff;
}

// Replaces `roots` with the two sets of chosen ones, and counts those of each group.
KERNEL(LIST_THREADS, 1)
void count_rows(int cell_count, GLOBAL uint* roots, GLOBAL const Moments* RESTRICT moments,
                Limits limits, GLOBAL const Cutoff* RESTRICT cutoff, GLOBAL int* group_counts) {
  SHARED int counts;
  if (local_x() == 0) counts = 0;
  group_barrier();
  if (global_x() < cell_count && roots[global_x()] != 0) {
    const uint chosen = choose_roots(roots[global_x()], moments, limits, cutoff->area);
    roots[global_x()] = chosen;
    atomic_add_local(&counts, count_both(chosen));
  }
  group_barrier();
  if (local_x() == 0) group_counts[group_x()] = counts;
}

typedef struct {
  int larger;
  int ties;
} Tally;

DEVICE int rows_of(Tally tally, Cutoff cutoff) {
  return tally.larger + min(tally.ties, cutoff.ties);
}

DEVICE Tally add_counts(Tally tally, int counts) {
  tally.larger += larger_field(counts);
  tally.ties += ties_field(counts);
  return tally;
}

DEVICE void tally_earlier_groups(GLOBAL const int* RESTRICT group_counts, LOCAL Tally* sum) {
  Tally own = {0, 0};
  for (int group = local_x(); group < group_x(); group += LIST_THREADS) {
    own = add_counts(own, group_counts[group]);
  }
  if (own.larger != 0) atomic_add_local(&sum->larger, own.larger);
  if (own.ties != 0) atomic_add_local(&sum->ties, own.ties);
}

DEVICE int count_earlier_threads(LOCAL const int* thread_counts, LOCAL const int* block_counts) {
  const int block = local_x() / SCAN_BLOCK;
  int counts = 0;
  for (int i = 0; i < block; ++i) counts += block_counts[i];
  for (int i = block * SCAN_BLOCK; i < local_x(); ++i) counts += thread_counts[i];
  return counts;
}

// `tally` counts the components before this cell's.
DEVICE void list_nodes(uint chosen, Tally tally, Cutoff cutoff, int first_row, LOCAL int* nodes) {
  int row = rows_of(tally, cutoff) - first_row;
  for (uint rest = larger_field(chosen) | ties_field(chosen); rest != 0; rest &= rest - 1) {
    const int node = lowest_bit(rest);
    const bool is_tie = (ties_field(chosen) >> node & 1) != 0;
    if (!is_tie || tally.ties++ < cutoff.ties) nodes[row++] = global_x() * CELL_NODES + node;
  }
}

// `summary` gets the number of rows, and whether any were left out. It and `rows` may be the host's
// memory, so neighbouring threads write neighbouring bytes.
KERNEL(LIST_THREADS, 1)
void write_rows(int cell_count, GLOBAL const uint* RESTRICT roots,
                GLOBAL const uint4* RESTRICT moments, GLOBAL const Cutoff* RESTRICT found_cutoff,
                GLOBAL const int* RESTRICT group_counts, GLOBAL uint4* rows, GLOBAL int2* summary) {
  SHARED int nodes[LIST_THREADS * CELL_NODES];
  SHARED int thread_counts[LIST_THREADS];
  SHARED int block_counts[LIST_THREADS / SCAN_BLOCK];
  SHARED Tally earlier;
  const int thread = local_x();
  const int own_counts = group_counts[group_x()];
  const bool is_last = group_x() == groups_x() - 1;
  const Cutoff cutoff = *found_cutoff;
  const uint chosen = global_x() < cell_count ? roots[global_x()] : 0;
  if (thread < LIST_THREADS / SCAN_BLOCK) block_counts[thread] = 0;
  if (thread == 0) earlier.larger = earlier.ties = 0;
  group_barrier();

  if (own_counts != 0 || is_last) tally_earlier_groups(group_counts, &earlier);
  thread_counts[thread] = count_both(chosen);
  if (chosen != 0) atomic_add_local(block_counts + thread / SCAN_BLOCK, count_both(chosen));
  group_barrier();

  const int first_row = rows_of(earlier, cutoff);
  const int end_row = rows_of(add_counts(earlier, own_counts), cutoff);
  if (chosen != 0) {
    const Tally before = add_counts(earlier, count_earlier_threads(thread_counts, block_counts));
    list_nodes(chosen, before, cutoff, first_row, nodes);
  }
  group_barrier();

  for (int i = thread; i < (end_row - first_row) * MOMENTS_VECTORS; i += LIST_THREADS) {
    rows[first_row * MOMENTS_VECTORS + i] =
        moments[nodes[i / MOMENTS_VECTORS] * MOMENTS_VECTORS + i % MOMENTS_VECTORS];
  }
  if (is_last && thread == 0) *summary = make_int2(end_row, cutoff.area > 0 ? 1 : 0);
}
