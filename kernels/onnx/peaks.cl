// Finds the largest cell of each heat map: first in each strip of rows, and then among the strips.
// The host gets the cells around it, and fits the peak.

#define PATCH_SIDE 3

typedef struct {
  int cell;  // y * width + x, or NO_INDEX.
  float value;
  float patch[PATCH_SIDE * PATCH_SIDE];  // Row by row, from patch_start().
  float offset[2];                       // The x and y of the location refinement.
} Peak;

// At an edge the patch moves inwards, so that it holds only real cells.
DEVICE int patch_start(int peak, int size) { return max(min(peak - 1, size - PATCH_SIDE), 0); }

// `offset_maps` has no channels if the network does not refine locations.
DEVICE Peak describe_peak(Maximum maximum, int channel, GLOBAL const uchar* heat, int heat_type,
                          Maps maps, GLOBAL const uchar* offsets, int offset_type,
                          Maps offset_maps) {
  const int cell = maximum.index == NO_INDEX ? 0 : maximum.index;
  const int x = cell % maps.width;
  const int y = cell / maps.width;
  Peak peak = {maximum.index, maximum.value};
  UNROLL for (int i = 0; i < PATCH_SIDE * PATCH_SIDE; ++i) {
    const int column = min(patch_start(x, maps.width) + i % PATCH_SIDE, maps.width - 1);
    const int row = min(patch_start(y, maps.height) + i / PATCH_SIDE, maps.height - 1);
    peak.patch[i] = map_element(heat, heat_type, map_index(maps, channel, column, row));
  }
  if (offset_maps.channels == 0) return peak;
  UNROLL for (int axis = 0; axis < 2; ++axis) {
    const int index = map_index(offset_maps, 2 * channel + axis, x, y);
    peak.offset[axis] = map_element(offsets, offset_type, index);
  }
  return peak;
}

#ifndef FOVEA_HOST
#define LOADS_IN_FLIGHT 8

// A group searches one strip of `group_channels` maps. That is one map if the channels come first,
// and as many as it can if they come last, so that neighbouring threads read neighbouring elements.
KERNEL(MAXIMUM_THREADS, 1)
void strip_maxima(GLOBAL const uchar* RESTRICT heat, Maps maps, CellWindow window, int strip_rows,
                  int group_channels, GLOBAL Maximum* RESTRICT maxima) {
  SHARED Maximum shared[MAXIMUM_THREADS];
  const int searchers = MAXIMUM_THREADS / group_channels;
  const int searcher = local_x() / group_channels;
  const int channel = group_x() * group_channels + local_x() % group_channels;
  const bool searches = searcher < searchers && channel < maps.channels;
  const int top = window.top + group_y() * strip_rows;
  const int end = searches ? min(top + strip_rows, window.bottom) * maps.width : 0;
  const bool is_whole_width = window.right - window.left == maps.width;

  Maximum best = no_maximum();
  for (int first = top * maps.width + searcher; first < end; first += LOADS_IN_FLIGHT * searchers) {
    float value[LOADS_IN_FLIGHT];
    UNROLL for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
      const int cell = first + i * searchers;
      value[i] = cell < end ? map_element(heat, ELEMENT, map_index(maps, channel, cell, 0))
                            : -INFINITY;
    }
    UNROLL for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
      const Maximum found = {value[i], first + i * searchers};
      const int x = is_whole_width ? 0 : found.index % maps.width;
      if (found.value > best.value && x >= window.left && x < window.right) best = found;
    }
  }
  reduce_maxima(shared, best, group_channels, searchers);
  if (searches && searcher == 0) maxima[channel * groups_y() + group_y()] = shared[local_x()];
}

// A group for each map. There are at most as many strips as threads.
KERNEL(MAXIMUM_THREADS, 1)
void map_peaks(GLOBAL const Maximum* RESTRICT maxima, int strips, GLOBAL const uchar* heat,
               Maps maps, GLOBAL const uchar* offsets, Maps offset_maps,
               GLOBAL Peak* RESTRICT peaks) {
  SHARED Maximum shared[MAXIMUM_THREADS];
  const int channel = group_x();
  Maximum own = no_maximum();
  if (local_x() < strips) own = maxima[channel * strips + local_x()];
  reduce_maxima(shared, own, 1, strips);

  // One store of neighbouring words crosses the bus to the host faster than a store for each.
  SHARED Peak peak[1];
  if (local_x() == 0) {
    peak[0] = describe_peak(shared[0], channel, heat, ELEMENT, maps, offsets, OFFSET_ELEMENT,
                            offset_maps);
  }
  group_barrier();
  if (local_x() < (int)(sizeof(Peak) / sizeof(uint))) {
    ((GLOBAL uint*)(peaks + channel))[local_x()] = ((LOCAL const uint*)peak)[local_x()];
  }
}
#endif
