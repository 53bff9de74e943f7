// A group sums one batch of cells, and their differences from the last frame, which it replaces.
// cells.hpp explains the types and the memory.

#define IS_FLOAT (SAMPLE_BYTES == 4)
#define CELL_BYTES 16
#define THREAD_CELLS (BATCH_CELLS / THREADS)
#define COLUMN_SHIFT 8
#define COLUMN_MASK 0x1fff
#define ROW_SHIFT 22
#define NO_LAST_FRAME (-1)
#define MERGE_FAN 16

typedef struct {
  int first_cell;
  int cells;
  int top;
  int pixels;
  uint stamp;
} CellBatch;

#if IS_FLOAT
typedef float Sum;
#else
typedef int Sum;
#endif

typedef struct __attribute__((aligned(16))) {
  Sum levels;
  Sum differences;
  int level_count;
  int difference_count;
} Sums;

DEVICE Sums merged(Sums a, Sums b) {
  a.levels += b.levels;
  a.differences += b.differences;
#if IS_FLOAT
  a.level_count += b.level_count;
  a.difference_count += b.difference_count;
#endif
  return a;
}

#if IS_FLOAT

DEVICE void add_finite(float value, float* sum, int* count) {
  const bool is_finite = fabs(value) < INFINITY;
  *sum += is_finite ? value * (1.0f / (1 << HEADROOM_BITS)) : 0.0f;
  *count += is_finite ? 1 : 0;
}

DEVICE void add_word(uint now, uint last, Sums* sums) {
  add_finite(as_float(now), &sums->levels, &sums->level_count);
  add_finite(fabs(as_float(now) - as_float(last)), &sums->differences, &sums->difference_count);
}

#else

// sum + the absolute differences between the samples of two words.
DEVICE int add_differences(uint a, uint b, int sum) {
#if defined(FOVEA_PTX) && SAMPLE_BYTES == 1
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
  const uint sample_mask = (1u << (8 * SAMPLE_BYTES)) - 1;
  UNROLL for (int shift = 0; shift < 32; shift += 8 * SAMPLE_BYTES) {
    sum += (int)abs((int)((a >> shift) & sample_mask) - (int)((b >> shift) & sample_mask));
  }
#endif
  return sum;
}

DEVICE void add_word(uint now, uint last, Sums* sums) {
  sums->levels = add_differences(now, 0, sums->levels);
  sums->differences = add_differences(now, last, sums->differences);
}

#endif

// Keeps the bytes whose bits are set among the lowest four of `kept`. The rest become 0 or NaN.
DEVICE uint keep_bytes(uint word, uint kept) {
  const uint filler = IS_FLOAT ? 0xffffffffu : 0;
  const uint spread_bits = ((kept & 15) * 0x00204081u) & 0x01010101u;
  const uint mask = spread_bits * 0xff;
  return (word & mask) | (filler & ~mask);
}

DEVICE uint4 keep_run(uint4 bytes, uint cell) {
  const uint first = cell % CELL_BYTES;
  const uint last = cell / CELL_BYTES % CELL_BYTES;
  const uint kept = (2u << last) - (1u << first);
  return make_uint4(keep_bytes(bytes.x, kept), keep_bytes(bytes.y, kept >> 4),
                    keep_bytes(bytes.z, kept >> 8), keep_bytes(bytes.w, kept >> 12));
}

DEVICE int offset_of(uint cell, int top, int stride) {
  return (top + (int)(cell >> ROW_SHIFT)) * stride +
         (int)((cell >> COLUMN_SHIFT) & COLUMN_MASK) * CELL_BYTES;
}

// The sums of all threads, added in a fixed order. Only the first thread gets them.
DEVICE Sums merge_group(Sums own, LOCAL Sums* all) {
  const int thread = local_x();
  const int mergers = THREADS / MERGE_FAN;
  all[thread] = own;
  group_barrier();
  if (thread < mergers) {
    UNROLL for (int i = 1; i < MERGE_FAN; ++i) own = merged(own, all[thread + i * mergers]);
    all[thread] = own;
  }
  group_barrier();
  if (thread == 0) {
    UNROLL for (int i = 1; i < mergers; ++i) own = merged(own, all[i]);
  }
  return own;
}

ROOMY_KERNEL(THREADS, 1, 4)
void sum_cells(GLOBAL const uchar* RESTRICT image, int stride,
               GLOBAL const CellBatch* RESTRICT batches, GLOBAL const uint* RESTRICT cells,
               GLOBAL uchar* RESTRICT memory, int stamps_offset, GLOBAL Sums* RESTRICT results,
               int backwards) {
  SHARED Sums all[THREADS];
  const int group = backwards != 0 ? groups_x() - 1 - group_x() : group_x();
  GLOBAL uint* stamp = (GLOBAL uint*)(memory + stamps_offset) + group;
  const uint last_stamp = local_x() == 0 ? *stamp : 0;
  const CellBatch batch = batches[group];
  const int first = batch.first_cell + local_x();
  const int end = batch.first_cell + batch.cells;

  // All loads are under way before any is used.
  uint own_cells[THREAD_CELLS];
  uint4 now[THREAD_CELLS];
  uint4 last[THREAD_CELLS];
  UNROLL for (int i = 0; i < THREAD_CELLS; ++i) {
    const int index = first + i * THREADS;
    own_cells[i] = index < end ? cells[index] : 0;
    if (index < end) last[i] = load_16_bytes(memory + index * CELL_BYTES);
  }
  UNROLL for (int i = 0; i < THREAD_CELLS; ++i) {
    now[i] = load_16_bytes_once(image + offset_of(own_cells[i], batch.top, stride));
  }

  Sums sums = {0, 0, 0, 0};
  UNROLL for (int i = 0; i < THREAD_CELLS; ++i) {
    const int index = first + i * THREADS;
    if (index >= end) continue;
    const uint4 kept = keep_run(now[i], own_cells[i]);
    store_16_bytes(memory + index * CELL_BYTES, kept);
    add_word(kept.x, last[i].x, &sums);
    add_word(kept.y, last[i].y, &sums);
    add_word(kept.z, last[i].z, &sums);
    add_word(kept.w, last[i].w, &sums);
  }

  sums = merge_group(sums, all);
  if (local_x() != 0) return;
  if (!IS_FLOAT) sums.level_count = sums.difference_count = batch.pixels;
  if (last_stamp != batch.stamp) sums.difference_count = NO_LAST_FRAME;
  *stamp = batch.stamp;
  results[group] = sums;
}
