// Reads an output tensor as a stack of maps. The host compiles this file too, in maps.hpp.

// In the order of TensorType.
#define ELEMENT_FLOAT32 0
#define ELEMENT_FLOAT16 1
#define ELEMENT_UINT8 2
#define ELEMENT_BOOL 3
#define ELEMENT_INT32 4
#define ELEMENT_INT64 5

// An element's index is channel * channel_step + (y * width + x) * cell_step.
typedef struct {
  int channels;
  int width;
  int height;
  int channel_step;
  int cell_step;
} Maps;

// The cells that show the frame, and not the letterbox's padding. The ends are excluded.
typedef struct {
  int left;
  int top;
  int right;
  int bottom;
} CellWindow;

DEVICE float map_element(GLOBAL const uchar* tensor, int type, int index) {
  if (type == ELEMENT_FLOAT32) return ((GLOBAL const float*)tensor)[index];
  if (type == ELEMENT_FLOAT16) return float16_to_float(((GLOBAL const ushort*)tensor)[index]);
  if (type == ELEMENT_INT32) return (float)((GLOBAL const int*)tensor)[index];
  if (type == ELEMENT_INT64) return (float)((GLOBAL const int64*)tensor)[index];
  return (float)tensor[index];
}

DEVICE int map_index(Maps maps, int channel, int x, int y) {
  return channel * maps.channel_step + (y * maps.width + x) * maps.cell_step;
}

// An element that may be the largest. NaN and minus infinity never are, and leave NO_INDEX.
#define NO_INDEX 0x7fffffff
typedef struct {
  float value;
  int index;
} Maximum;

DEVICE Maximum no_maximum() {
  const Maximum none = {-INFINITY, NO_INDEX};
  return none;
}

// Of equal values the first wins, so the order of a reduction does not matter.
DEVICE bool ranks_before(Maximum a, Maximum b) {
  return a.value > b.value || (a.value == b.value && a.index < b.index);
}

#ifndef FOVEA_HOST
#define MAXIMUM_THREADS 256

// The group's threads are `searchers` runs of `searches`. Thread i then finds the result of search
// i in shared[i]. Every thread must call it.
DEVICE void reduce_maxima(LOCAL Maximum* shared, Maximum own, int searches, int searchers) {
  const int thread = local_x();
  const int searcher = thread / searches;
  shared[thread] = own;
  group_barrier();
  UNROLL for (int step = MAXIMUM_THREADS / 2; step > 0; step /= 2) {
    if (searcher < step && searcher + step < searchers) {
      const Maximum other = shared[thread + step * searches];
      if (ranks_before(other, shared[thread])) shared[thread] = other;
    }
    group_barrier();
  }
}
#endif
