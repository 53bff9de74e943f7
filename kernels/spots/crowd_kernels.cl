// The launches from candidates to sites, in their order. A thread has one candidate at a time.

#define FOR_CANDIDATES(i) \
  for (int i = global_x(); i < min(*peak_count, search.capacity); i += groups_x() * CROWD_THREADS)

KERNEL(CROWD_THREADS, 1)
void mark_singles(GLOBAL const int* RESTRICT peak_count, Search search,
                  GLOBAL const float* RESTRICT planes, GLOBAL const Level* RESTRICT levels,
                  GLOBAL const int* RESTRICT cells, GLOBAL const Candidate* RESTRICT candidates,
                  GLOBAL int* RESTRICT single) {
  FOR_CANDIDATES(i) {
    const Candidate own = candidates[i];
    single[i] = own.height > 0.0f && !is_clump(planes, levels, cells, candidates, own);
  }
}

KERNEL(CROWD_THREADS, 1)
void choose_spots(GLOBAL const int* RESTRICT peak_count, Search search, Plane frame,
                  GLOBAL const float* RESTRICT planes, GLOBAL const int* RESTRICT cells,
                  GLOBAL const Candidate* RESTRICT candidates, GLOBAL const int* RESTRICT single,
                  GLOBAL Candidate* RESTRICT chosen) {
  FOR_CANDIDATES(i) chosen[i] = as_spot(planes, cells, candidates, single, frame, search, i);
}

// The last two buffers are mapped.
KERNEL(CROWD_THREADS, 1)
void choose_sites(GLOBAL const int* RESTRICT peak_count, Search search, Plane frame,
                  GLOBAL const int* RESTRICT cells, GLOBAL const Candidate* RESTRICT chosen,
                  GLOBAL Site* RESTRICT sites, GLOBAL Model* RESTRICT models,
                  GLOBAL int* RESTRICT is_pass_needed, GLOBAL int* RESTRICT reported_count,
                  GLOBAL Blob* RESTRICT blobs) {
  if (global_x() == 0) {
    *reported_count = *peak_count;
    for (int pass = 0; pass < FIT_PASSES; ++pass) is_pass_needed[pass] = pass == 0;
  }
  FOR_CANDIDATES(i) {
    const Candidate own = chosen[i];
    models[i] = first_model(own);
    if (own.height > 0.0f) {
      sites[i] = site_of(cells, chosen, frame, own);
    } else {
      blobs[i].height = 0.0f;
    }
  }
}
