// Each thread makes four adjacent pixels of ROWS_PER_THREAD rows.

KERNEL(THREADS_X, THREADS_Y)
void sobel(GLOBAL const uchar* RESTRICT in, GLOBAL uchar* RESTRICT out, FilterShape shape,
           int component) {
  const int x = 4 * global_x();
  const int top = ROWS_PER_THREAD * global_y();
  if (x >= shape.width || top >= shape.height) return;

  Neighbours rows[ROWS_PER_THREAD + 2];
  UNROLL for (int j = 0; j < ROWS_PER_THREAD + 2; ++j) {
    rows[j] = load_neighbours(in, shape, x, top - 1 + j);
  }
  // Rows past the image's end are computed too: a test before the loads would hold them back.
  float values[ROWS_PER_THREAD][4];
  UNROLL for (int j = 0; j < ROWS_PER_THREAD; ++j) {
    UNROLL for (int i = 0; i < 4; ++i) {
      values[j][i] = component_of(gradient_at(rows[j], rows[j + 1], rows[j + 2], i), component);
    }
  }
  // They go first, to the last row, which its own values then overwrite.
  UNROLL for (int j = ROWS_PER_THREAD - 1; j >= 0; --j) {
    const int y = min(top + j, shape.height - 1);
    store_4_floats(out + (y * shape.out_stride + 4 * x), gather(values[j]));
  }
}
