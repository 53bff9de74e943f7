// The median of SIZE x SIZE. A group puts its windows into shared memory, and each thread then runs
// the network of network.hpp for one sample of TILE_ROWS rows. Integer samples share their unit
// with those of the next tile down.

#define RADIUS (SIZE / 2)
#define LANES (SAMPLE_BYTES == 4 ? 1 : 2)
#define WINDOW_ROWS (TILE_ROWS + SIZE - 1)

#if SAMPLE_BYTES == 4
typedef uint Sample;
#elif SAMPLE_BYTES == 2
typedef ushort Sample;
#else
typedef uchar Sample;
#endif

// `window` is the first one's top left corner. median_gpu.cpp writes the network out as this
// function's body.
DEVICE void run_compiled(LOCAL const uint* window, MedianShape shape, uint* median);

// An OpenCL driver for a CPU takes minutes to compile a large one, so it reads the steps instead.
#if defined(COMPILES_FOR_CPU) && SIZE > 5
#define INTERPRETS 1
#endif

// network.hpp explains it.
typedef struct {
  int kind;
  int a;
  int b;
  int low;
  int high;
} NetworkStep;
#define STEP_LOAD 0
#define STEP_STORE 2

DEVICE void run_interpreted(LOCAL const uint* window, MedianShape shape,
                            GLOBAL const NetworkStep* steps, uint* median) {
  uint slot[SLOTS];
  NO_UNROLL for (int i = 0; i < STEPS; ++i) {
    const NetworkStep step = steps[i];
    if (step.kind == STEP_LOAD) {
      slot[step.low] = window[step.a * THREADS + step.b * shape.channels];
    } else if (step.kind == STEP_STORE) {
      median[step.b] = slot[step.a];
    } else {
      const uint a = slot[step.a];
      const uint b = slot[step.b];
      if (step.low >= 0) slot[step.low] = smaller(a, b);
      if (step.high >= 0) slot[step.high] = larger(a, b);
    }
  }
}

DEVICE void load_column(GLOBAL const uchar* in, MedianShape shape, int sample, int top,
                        LOCAL uint* column) {
  const int index = border_sample_index(sample, shape.width, shape.channels, BORDER_REPLICATE);
  GLOBAL const uchar* from = in + index * SAMPLE_BYTES;
  uint keys[LANES * TILE_ROWS + SIZE - 1];
  UNROLL for (int i = 0; i < LANES * TILE_ROWS + SIZE - 1; ++i) {
    const int y = clamp(top - RADIUS + i, 0, shape.height - 1);
    keys[i] = key_of(*(GLOBAL const Sample*)(from + y * shape.in_stride));
  }
  UNROLL for (int i = 0; i < WINDOW_ROWS; ++i) {
    column[i * THREADS] = LANES == 1 ? keys[i] : keys[i] + (keys[i + (LANES - 1) * TILE_ROWS] << 16);
  }
}

ROOMY_KERNEL(THREADS, 1, 2)
void median_any_size(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out,
                     MedianShape shape, GLOBAL const NetworkStep* steps) {
  SHARED uint windows[WINDOW_ROWS * THREADS];
  const int top = group_y() * LANES * TILE_ROWS;
  // Groups overlap by their windows' reach, so that each thread has only one column to load.
  const int reach = RADIUS * shape.channels;
  const int group_samples = THREADS - 2 * reach;
  const int sample = group_x() * group_samples + local_x();
  load_column(in, shape, sample - reach, top, windows + local_x());
  group_barrier();
  if (local_x() >= group_samples || sample >= shape.width * shape.channels) return;

  uint median[TILE_ROWS];
#ifdef INTERPRETS
  run_interpreted(windows + local_x(), shape, steps, median);
#else
  run_compiled(windows + local_x(), shape, median);
#endif
  GLOBAL uchar* to = out + top * shape.out_stride + sample * SAMPLE_BYTES;
  UNROLL for (int i = 0; i < LANES * TILE_ROWS; ++i) {
    const uint bits = bits_of(median[i % TILE_ROWS] >> (i / TILE_ROWS * 16));
    if (top + i < shape.height) *(GLOBAL Sample*)(to + i * shape.out_stride) = (Sample)bits;
  }
}
