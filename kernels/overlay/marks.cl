// Draws a batch of at most BATCH_MARKS marks on an rgb8 image. marks.hpp explains a Mark.

#define TILE_SIDE 32
#define THREAD_ROWS 8
#define THREADS (TILE_SIDE * THREAD_ROWS)
#define WORD_BITS 32
#define OPAQUE 255
// The very centre of an ellipse has no gradient.
#define OFF_CENTRE 1e-6f
#define GLYPH_COLUMNS 5
#define GLYPH_ROWS 7
#define GLYPH_COLUMNS_IN_FLOAT 3

enum { MARK_ELLIPSE, MARK_CROSS, MARK_LINE, MARK_GLYPH };

typedef struct {
  int left;
  int top;
  int right;
  int bottom;
  int kind;
  float x;
  float y;
  float form[4];
  float line_radius;
  uint color;
} Mark;

typedef struct {
  int count;
  Mark marks[BATCH_MARKS];
} MarkBatch;

DEVICE float norm_of(float x, float y) { return sqrt(x * x + y * y); }

DEVICE float distance_to_cross(float arm, float dx, float dy) {
  const float along = fmax(fabs(dx), fabs(dy));
  return norm_of(fmax(along - arm, 0.0f), fmin(fabs(dx), fabs(dy)));
}

// The distance from the unit circle over its gradient: exact for a circle, and near an ellipse.
DEVICE float distance_to_ellipse(GLOBAL const float* m, float dx, float dy) {
  const float v = m[2] * dx + m[3] * dy;
  const float u = dx == 0.0f && dy == 0.0f ? OFF_CENTRE : m[0] * dx + m[1] * dy;
  const float radius = norm_of(u, v);
  return fabs(radius - 1.0f) * radius / norm_of(m[0] * u + m[2] * v, m[1] * u + m[3] * v);
}

DEVICE float distance_to_line(GLOBAL const float* line, float dx, float dy) {
  const float share = clamp((dx * line[0] + dy * line[1]) * line[2], 0.0f, 1.0f);
  return norm_of(dx - share * line[0], dy - share * line[1]);
}

DEVICE bool is_on_glyph(GLOBAL const float* glyph, int dx, int dy) {
  const int column = dx / (int)glyph[2];
  const int row = dy / (int)glyph[2];
  if (dx < 0 || dy < 0 || column >= GLYPH_COLUMNS || row >= GLYPH_ROWS) return false;
  const int bits = (int)glyph[column / GLYPH_COLUMNS_IN_FLOAT];
  return ((bits >> (column % GLYPH_COLUMNS_IN_FLOAT * GLYPH_ROWS + row)) & 1) != 0;
}

DEVICE float distance_to_mark(GLOBAL const Mark* mark, float dx, float dy) {
  if (mark->kind == MARK_ELLIPSE) return distance_to_ellipse(mark->form, dx, dy);
  if (mark->kind == MARK_CROSS) return distance_to_cross(mark->form[0], dx, dy);
  if (mark->kind == MARK_LINE) return distance_to_line(mark->form, dx, dy);
  return mark->line_radius - (is_on_glyph(mark->form, (int)dx, (int)dy) ? 1.0f : 0.0f);
}

DEVICE bool touches(GLOBAL const Mark* mark, int left, int top, int side) {
  return mark->left < left + side && mark->right >= left && mark->top < top + side &&
         mark->bottom >= top;
}

DEVICE void draw_pixel(GLOBAL const Mark* mark, int x, int y, GLOBAL uchar* pixel) {
  const float dx = (float)x - mark->x;
  const float dy = (float)y - mark->y;
  const float apart = distance_to_mark(mark, dx, dy);
  const int opacity = biased_integer((mark->line_radius - apart) * OPAQUE, OPAQUE) & 0xff;
  if (opacity == 0) return;
  UNROLL for (int channel = 0; channel < 3; ++channel) {
    const int ink = (mark->color >> (16 - 8 * channel)) & 0xff;
    pixel[channel] = (pixel[channel] * (OPAQUE - opacity) + ink * opacity + OPAQUE / 2) / OPAQUE;
  }
}

// A group first sets a bit for each mark that touches its tile. Then each thread draws those marks
// on its own pixels, in the batch's order.
KERNEL(TILE_SIDE, THREAD_ROWS)
void draw_marks(GLOBAL const MarkBatch* RESTRICT batch, GLOBAL uchar* RESTRICT out, int stride) {
  SHARED int touching[BATCH_MARKS / WORD_BITS];
  const int thread = local_y() * TILE_SIDE + local_x();
  const int top = group_y() * TILE_SIDE;
  const int words = (batch->count + WORD_BITS - 1) / WORD_BITS;
  for (int word = thread; word < words; word += THREADS) touching[word] = 0;
  group_barrier();
  for (int index = thread; index < batch->count; index += THREADS) {
    if (touches(&batch->marks[index], group_x() * TILE_SIDE, top, TILE_SIDE)) {
      atomic_add_local(&touching[index / WORD_BITS], (int)(1u << (index % WORD_BITS)));
    }
  }
  group_barrier();

  const int x = global_x();
  for (int word = 0; word < words; ++word) {
    GLOBAL const Mark* mark = &batch->marks[word * WORD_BITS];
    for (uint bits = touching[word]; bits != 0; bits >>= 1, ++mark) {
      if ((bits & 1) == 0) continue;
      for (int y = top + local_y(); y < top + TILE_SIDE; y += THREAD_ROWS) {
        if (touches(mark, x, y, 1)) draw_pixel(mark, x, y, out + y * stride + 3 * x);
      }
    }
  }
}
