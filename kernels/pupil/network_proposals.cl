// From the detector's cells to its proposals.

typedef struct {
  Proposal proposal;
  int cell;
} Candidate;

// Of this thread's cells.
DEVICE Candidate best_candidate(GLOBAL const float* cells, int columns, int rows,
                                DetectorLayout layout, LOCAL const Proposal* earlier, int count) {
  Candidate best = {{{0.0f, 0.0f, 0.0f, 0}, NO_SCORE}, columns * rows + local_x()};
  NO_UNROLL for (int cell = local_x(); cell < columns * rows; cell += INPUT_THREADS) {
    const Proposal proposal =
        proposal_of(cells + cell * CELL_OUTPUTS, cell % columns, cell / columns, layout);
    bool is_better = proposal.score > best.proposal.score;
    NO_UNROLL for (int i = 0; is_better && i < count; ++i) {
      is_better = !is_same_circle(proposal.crop, earlier[i].crop);
    }
    if (is_better) {
      best.proposal = proposal;
      best.cell = cell;
    }
  }
  return best;
}

// One group. `detections` may be across the bus, so the refiner reads `crops`.
KERNEL(INPUT_THREADS, 1)
void choose_proposals(GLOBAL const float* cells, int columns, int rows, DetectorLayout layout,
                      GLOBAL const int* thumbnail, GLOBAL Crop* crops,
                      GLOBAL Detections* detections) {
  SHARED Proposal proposals[MAX_PROPOSALS];
  SHARED int scores[MAX_PROPOSALS];  // By order_of().
  SHARED int negated_cells[MAX_PROPOSALS];
  const int thread = local_x();
  if (thread < MAX_PROPOSALS) scores[thread] = negated_cells[thread] = LOWEST_INT;
  if (thread < THUMBNAIL_SIDE * THUMBNAIL_SIDE) detections->thumbnail[thread] = thumbnail[thread];
  group_barrier();
  NO_UNROLL for (int rank = 0; rank < MAX_PROPOSALS; ++rank) {
    const Candidate best = best_candidate(cells, columns, rows, layout, proposals, rank);
    const int score = order_of(best.proposal.score);
    atomic_max_local(&scores[rank], score);
    group_barrier();
    atomic_max_local(&negated_cells[rank], score == scores[rank] ? -best.cell : LOWEST_INT);
    group_barrier();
    if (-best.cell == negated_cells[rank]) proposals[rank] = best.proposal;
    group_barrier();
  }
  if (thread < MAX_PROPOSALS) {
    crops[thread] = proposals[thread].crop;
    detections->proposals[thread] = proposals[thread];
  }
}
