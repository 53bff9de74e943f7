// Whether the outline of foreground is an edge in the frame, as an object's is.

// The outline is that of the held pixels, which lies one pixel outside the mask's. A place on it is
// measured from the next pixel outside to one that is deep inside, since an edge may be blurred.
#define DEEP_INSIDE 7
#define SHALLOW_INSIDE 3
// In so many columns of a row, the first place on a side stands for all. If one stood for a cell's
// whole width, a single speck of the floor's pattern could pass for a ghost's edge.
#define SAMPLE_COLUMNS 4
#define SAMPLE_BITS ((1u << SAMPLE_COLUMNS) - 1)

typedef struct {
  int lead;      // By how much more the frame steps there than the model does.
  int is_usual;  // Whether the frame inside is nearer to the scene's mean level than the model is.
} Edge;

DEVICE Edge measure_edge(int x, int y, int side, int brightness, GLOBAL const uchar* in,
                         GLOBAL const uchar* levels, GLOBAL const uint64* held, Settings settings) {
  const int dx = side_x(side);
  const int dy = side_y(side);
  const bool is_shallow =
      mask_bit(held, x - (SHALLOW_INSIDE + 1) * dx, y - (SHALLOW_INSIDE + 1) * dy, settings);
  const bool is_deep =
      mask_bit(held, x - (DEEP_INSIDE + 1) * dx, y - (DEEP_INSIDE + 1) * dy, settings);
  int depth = mask_bit(held, x - dx, y - dy, settings) ? 1 : 0;
  if (is_shallow) depth = is_deep ? DEEP_INSIDE : SHALLOW_INSIDE;
  const int frame_inside = frame_level(in, x - depth * dx, y - depth * dy, settings);
  const int model_inside = model_level(levels, x - depth * dx, y - depth * dy, settings);
  const int in_frame = frame_inside - frame_level(in, x + dx, y + dy, settings);
  const int in_model = model_inside - model_level(levels, x + dx, y + dy, settings);
  const bool is_usual = magnitude(frame_inside - brightness) < magnitude(model_inside - brightness);
  Edge edge = {magnitude(in_frame) - magnitude(in_model), is_usual ? 1 : 0};
  // A speck of stale levels on a highlight or a stripe steps as the model does there, only further.
  // It would stay for ever if that counted as an edge, so thin foreground must double such a step.
  const bool deepens_step = edge.lead > 0 && (in_frame < 0) == (in_model < 0);
  if (deepens_step && depth < DEEP_INSIDE) edge.lead = max(edge.lead - magnitude(in_model), 0);
  return edge;
}

// The places in row y of a column of cells whose neighbour on that side is in the frame, and is not
// held.
DEVICE uint outline_places(int column, int y, int side, GLOBAL const uint64* held,
                           Settings settings) {
  const uint own = mask_row(held, column, y, settings);
  if (side_x(side) == 0) {
    const int beside = y + side_y(side);
    if (beside < 0 || beside >= settings.height) return 0;
    return own & ~mask_row(held, column, beside, settings);
  }
  const uint next = mask_row(held, column + side_x(side), y, settings);
  if (side_x(side) < 0) {
    return own & ~((own << 1) | (column == 0 ? 1 : next >> (CELL_SIDE - 1)));
  }
  const int last = settings.width - 1 - column * CELL_SIDE;
  return own & ~((own >> 1) | (last < CELL_SIDE ? 1u << last : next << (CELL_SIDE - 1)));
}

// Of a row of a cell.
DEVICE Outline measure_outline(int column, int y, GLOBAL const Scene* scene, GLOBAL const uchar* in,
                               GLOBAL const uchar* levels, GLOBAL const uint64* held,
                               Settings settings) {
  const int threshold = scene_threshold(scene->noise, scene->brightness, settings);
  const uint in_frame = (uint)patch_in_frame(column, 0, settings) & ROW_BITS;
  const int last = settings.width - 1 - column * CELL_SIDE;
  const bool is_outer_row = y == 0 || y == settings.height - 1;
  const uint outer_columns = (column == 0 ? 1 : 0) | (last < CELL_SIDE ? 1u << last : 0);
  const uint outer = is_outer_row ? in_frame : outer_columns;
  Outline outline = {0, 0, 0, 0, count_bits(mask_row(held, column, y, settings) & outer)};
  UNROLL for (int side = 0; side < SIDES; ++side) {
    uint places = outline_places(column, y, side, held, settings) & in_frame;
    outline.places += count_bits(places);
    while (places != 0) {
      const int first = count_bits(~places & (places - 1));
      const uint sampled = places & (SAMPLE_BITS << (first - first % SAMPLE_COLUMNS));
      const int x = column * CELL_SIDE + first;
      const Edge edge = measure_edge(x, y, side, scene->brightness, in, levels, held, settings);
      if (edge.lead > threshold) outline.edges += count_bits(sampled);
      if (edge.lead < -threshold) outline.model_edges += count_bits(sampled);
      if (edge.lead < -threshold && edge.is_usual != 0) outline.ghost_edges += count_bits(sampled);
      places &= ~sampled;
    }
  }
  return outline;
}
