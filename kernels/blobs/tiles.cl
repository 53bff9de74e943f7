// The one pass over the pixels. A group labels and measures the components within a tile, with a
// thread for each cell. seams.cl then joins those parts. SAMPLE_BYTES is the size of a sample.

#define TILE_THREADS (TILE_CELLS_X * TILE_BANDS)
#define SAMPLES_IN_WORD (4 / SAMPLE_BYTES)

// A bit for each of the word's samples that is not 0.
DEVICE uint nonzero_bits(uint word) {
#if SAMPLE_BYTES == 1
  const uint high_bits = (((word & 0x7f7f7f7fu) + 0x7f7f7f7fu) | word) & 0x80808080u;
  return high_bits * 0x00204081u >> 28;  // The product has the four side by side.
#elif SAMPLE_BYTES == 2
  return ((word & 0xffffu) != 0 ? 1 : 0) | (word >> 16 != 0 ? 2 : 0);
#else
  return word << 1 != 0 ? 1 : 0;  // A float's sign does not count.
#endif
}

DEVICE uint load_row_bits(GLOBAL const uchar* RESTRICT from) {
  uint bits = 0;
  UNROLL for (int load = 0; load < CELL_COLUMNS * SAMPLE_BYTES / 16; ++load) {
    const uint4 loaded = load_16_bytes(from + 16 * load);
    const uint words[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
    UNROLL for (int word = 0; word < 4; ++word) {
      bits |= nonzero_bits(words[word]) << ((4 * load + word) * SAMPLES_IN_WORD);
    }
  }
  return bits;
}

DEVICE Cell load_cell(GLOBAL const uchar* RESTRICT image, int stride, int width, int height) {
  const int x = global_x() * CELL_COLUMNS;
  const int y = global_y() * 2;
  Cell cell = {0, 0};
  if (x >= width || y >= height) return cell;
  GLOBAL const uchar* from = image + y * stride + x * SAMPLE_BYTES;
  const bool has_lower = y + 1 < height;
  const uint within = columns_within(x, width);
  cell.upper = load_row_bits(from) & within;
  cell.lower = load_row_bits(has_lower ? from + stride : from) & (has_lower ? within : 0);
  return cell;
}

DEVICE Cell cell_in_tile(LOCAL const Cell* cells, int right, int down) {
  const int x = local_x() + right;
  const int y = local_y() + down;
  Cell cell = {0, 0};
  if (x >= 0 && x < TILE_CELLS_X && y >= 0) cell = cells[y * TILE_CELLS_X + x];
  return cell;
}

DEVICE int node_in_image(int node, CellGrid grid) {
  const int band_nodes = TILE_CELLS_X * CELL_NODES;
  const int band = group_y() * TILE_BANDS + node / band_nodes;
  return band * grid.cells_x * CELL_NODES + group_x() * band_nodes + node % band_nodes;
}

// A cell's roots, as a bit for each node, and the number of its first among the tile's parts.
typedef struct {
  ushort nodes;
  ushort first_part;
} CellRoots;

DEVICE int part_of(LOCAL const CellRoots* roots, int root) {
  const CellRoots of_cell = roots[root / CELL_NODES];
  return of_cell.first_part + popcount(of_cell.nodes & ((1u << (root % CELL_NODES)) - 1));
}

typedef struct {
  SmallMoments sums;
  int root;
} Part;

DEVICE void clear_part(LOCAL Part* part) {
  const int beyond_tile = TILE_CELLS_X * CELL_COLUMNS + 2 * TILE_BANDS;
  const SmallMoments none = {0, 0, 0, 0, 0, 0, beyond_tile, beyond_tile, 0, 0};
  part->sums = none;
}

DEVICE void add_to_part(LOCAL SmallMoments* sums, SmallMoments in_cell) {
  const Moments more = translate(in_cell, local_x() * CELL_COLUMNS, local_y() * 2);
  atomic_add_local(&sums->area, more.area);
  atomic_add_local(&sums->x, (int)more.x);
  atomic_add_local(&sums->y, (int)more.y);
  atomic_add_local(&sums->xx, (int)more.xx);
  atomic_add_local(&sums->xy, (int)more.xy);
  atomic_add_local(&sums->yy, (int)more.yy);
  atomic_min(&sums->left, more.left);
  atomic_min(&sums->top, more.top);
  atomic_max(&sums->right, more.right);
  atomic_max(&sums->bottom, more.bottom);
}

// Adds the cell's segments to `parts`, which holds TILE_THREADS of them from `first_part` on.
// Segments that follow each other in one part are measured together.
DEVICE void measure_cell(PARENTS parents, LOCAL const CellRoots* roots, LOCAL Part* parts,
                         int first_part, int thread, Cell cell, GLOBAL const uint* RESTRICT table) {
  const int first_node = thread * CELL_NODES;
  uint rest = columns_of(cell);
  while (rest != 0) {
    const int node = first_node + node_of(rest);
    const int root = PARENT_OF(node);
    uint segments = 0;
    do {
      segments |= first_segment(rest);
      rest &= ~segments;
    } while (rest != 0 && PARENT_OF(first_node + node_of(rest)) == root);
    const int part = part_of(roots, root) - first_part;
    if (part < 0 || part >= TILE_THREADS) continue;
    add_to_part(&parts[part].sums, measure_segments(table, cell, segments));
    if (node == root) parts[part].root = root;
  }
}

// Points each of the cell's segments straight at its root, here and in the image. Returns the bits
// of those that are roots.
DEVICE uint flatten_cell(PARENTS parents, int thread, Cell cell, CellGrid grid,
                         GLOBAL int* image_parents) {
  uint roots = 0;
  for (uint rest = columns_of(cell); rest != 0; rest ^= first_segment(rest)) {
    const int node = thread * CELL_NODES + node_of(rest);
    const int root = find_root(parents, node);
    atomic_min(&PARENT_OF(node), root);
    image_parents[node_in_image(node, grid)] = node_in_image(root, grid);
    if (root == node) roots |= 1u << node_of(rest);
  }
  return roots;
}

// It writes each cell and the bits of its roots, each segment's parent, and each root's moments.
KERNEL(TILE_CELLS_X, TILE_BANDS)
void label_tiles(GLOBAL const uchar* RESTRICT image, int stride, int width, int height,
                 CellGrid grid, GLOBAL const uint* RESTRICT table, GLOBAL Cell* image_cells,
                 GLOBAL uint* image_roots, GLOBAL int* image_parents, GLOBAL Moments* moments) {
  SHARED int parents[TILE_THREADS * (CELL_NODES + 1)];
  SHARED Cell cells[TILE_THREADS];
  SHARED CellRoots roots[TILE_THREADS];
  SHARED Part parts[TILE_THREADS];
  SHARED int part_count;
  const int thread = local_y() * TILE_CELLS_X + local_x();

  const Cell cell = load_cell(image, stride, width, height);
  cells[thread] = cell;
  for (uint rest = columns_of(cell); rest != 0; rest ^= first_segment(rest)) {
    const int node = thread * CELL_NODES + node_of(rest);
    PARENT_OF(node) = node;
  }
  if (thread == 0) part_count = 0;
  group_barrier();

  const Neighbours around = {cell_in_tile(cells, -1, 0), cell_in_tile(cells, -1, -1),
                             cell_in_tile(cells, 0, -1), cell_in_tile(cells, 1, -1)};
  unite_cell(parents, thread, TILE_CELLS_X, cell, around);
  group_barrier();

  const uint own_roots = flatten_cell(parents, thread, cell, grid, image_parents);
  roots[thread].nodes = own_roots;
  if (own_roots != 0) roots[thread].first_part = atomic_add_local(&part_count, popcount(own_roots));
  if (global_x() < grid.cells_x && global_y() < grid.bands) {
    image_cells[global_y() * grid.cells_x + global_x()] = cell;
    image_roots[global_y() * grid.cells_x + global_x()] = own_roots;
  }
  clear_part(parts + thread);
  group_barrier();

  for (int first_part = 0; first_part < part_count; first_part += TILE_THREADS) {
    measure_cell(parents, roots, parts, first_part, thread, cell, table);
    group_barrier();
    if (first_part + thread < part_count) {
      moments[node_in_image(parts[thread].root, grid)] = translate(
          parts[thread].sums, group_x() * TILE_CELLS_X * CELL_COLUMNS, group_y() * TILE_BANDS * 2);
    }
    clear_part(parts + thread);
    group_barrier();
  }
}
