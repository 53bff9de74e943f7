// Whether the outline of foreground is an edge in the frame, as an object's is.

// The outline is that of the held pixels, which lies one pixel outside the mask's. A place on it is
// measured from the next pixel outside to one that is deep inside, since an edge may be blurred.
#define DEEP_INSIDE 7
#define SHALLOW_INSIDE 3

// By how much more the frame steps there than the model does.
DEVICE int edge_lead(int x, int y, int side, GLOBAL const uchar* in, GLOBAL const uchar* levels,
                     GLOBAL const uint64* held, Settings settings) {
  const int dx = side_x(side);
  const int dy = side_y(side);
  const bool is_shallow =
      mask_bit(held, x - (SHALLOW_INSIDE + 1) * dx, y - (SHALLOW_INSIDE + 1) * dy, settings);
  const bool is_deep =
      mask_bit(held, x - (DEEP_INSIDE + 1) * dx, y - (DEEP_INSIDE + 1) * dy, settings);
  int depth = mask_bit(held, x - dx, y - dy, settings) ? 1 : 0;
  if (is_shallow) depth = is_deep ? DEEP_INSIDE : SHALLOW_INSIDE;
  const int inside_x = x - depth * dx;
  const int inside_y = y - depth * dy;
  const int in_frame =
      frame_level(in, inside_x, inside_y, settings) - frame_level(in, x + dx, y + dy, settings);
  const int in_model = model_level(levels, inside_x, inside_y, settings) -
                       model_level(levels, x + dx, y + dy, settings);
  const int lead = magnitude(in_frame) - magnitude(in_model);
  // A speck of stale levels on a highlight or a stripe steps as the model does there, only further.
  // It would stay for ever if that counted as an edge, so thin foreground must double such a step.
  const bool deepens_step = lead > 0 && (in_frame < 0) == (in_model < 0);
  if (deepens_step && depth < DEEP_INSIDE) return max(lead - magnitude(in_model), 0);
  return lead;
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

// Of a row of a cell. On each side, the first place stands for all.
DEVICE Outline measure_outline(int column, int y, GLOBAL const Scene* scene, GLOBAL const uchar* in,
                               GLOBAL const uchar* levels, GLOBAL const uint64* held,
                               Settings settings) {
  const int threshold = scene_threshold(scene->noise, scene->brightness, settings);
  const uint in_frame = (uint)patch_in_frame(column, 0, settings) & ROW_BITS;
  const int last = settings.width - 1 - column * CELL_SIDE;
  const bool is_outer_row = y == 0 || y == settings.height - 1;
  const uint outer_columns = (column == 0 ? 1 : 0) | (last < CELL_SIDE ? 1u << last : 0);
  const uint outer = is_outer_row ? in_frame : outer_columns;
  Outline outline = {0, 0, 0, count_bits(mask_row(held, column, y, settings) & outer)};
  UNROLL for (int side = 0; side < SIDES; ++side) {
    const uint places = outline_places(column, y, side, held, settings) & in_frame;
    if (places == 0) continue;
    const int x = column * CELL_SIDE + count_bits(~places & (places - 1));
    outline.places += count_bits(places);
    const int lead = edge_lead(x, y, side, in, levels, held, settings);
    if (lead > threshold) outline.edges += count_bits(places);
    if (lead < -threshold) outline.model_edges += count_bits(places);
  }
  return outline;
}
