// Joins the parts that tiles.cl has found into whole components, with a thread for each cell.

// Empty unless it lies in another tile.
DEVICE Cell cell_across_seam(GLOBAL const Cell* RESTRICT cells, CellGrid grid, int right,
                             int down) {
  const int x = global_x() + right;
  const int y = global_y() + down;
  const bool in_image = x >= 0 && x < grid.cells_x && y >= 0;
  const bool in_tile = x / TILE_CELLS_X == group_x() && y / TILE_BANDS == group_y();
  Cell cell = {0, 0};
  if (in_image && !in_tile) cell = cells[y * grid.cells_x + x];
  return cell;
}

KERNEL(TILE_CELLS_X, TILE_BANDS)
void unite_tiles(CellGrid grid, GLOBAL const Cell* RESTRICT cells, GLOBAL int* parents) {
  const bool at_seam = local_x() == 0 || local_x() == TILE_CELLS_X - 1 || local_y() == 0;
  if (!at_seam || global_x() >= grid.cells_x || global_y() >= grid.bands) return;
  const int index = global_y() * grid.cells_x + global_x();
  const Neighbours around = {
      cell_across_seam(cells, grid, -1, 0), cell_across_seam(cells, grid, -1, -1),
      cell_across_seam(cells, grid, 0, -1), cell_across_seam(cells, grid, 1, -1)};
  unite_cell(parents, index, grid.cells_x, cells[index], around);
}

DEVICE void add_to_sum(GLOBAL uint64* sum, uint64 value) {
#ifdef FOVEA_CUDA
  atomicAdd(sum, value);
#else
  // OpenCL 1.2 has no 64-bit atomics. Whoever makes the low half overflow adds the carry.
  GLOBAL uint* halves = (GLOBAL uint*)sum;
  const uint low = (uint)value;
  const uint carry = atomic_add(halves, low) > ~low ? 1 : 0;
  const uint high = (uint)(value >> 32) + carry;
  if (high != 0) atomic_add(halves + 1, high);
#endif
}

DEVICE void add_to_component(GLOBAL Moments* sums, Moments part) {
  atomic_add_global(&sums->area, part.area);
  add_to_sum(&sums->x, part.x);
  add_to_sum(&sums->y, part.y);
  add_to_sum(&sums->xx, part.xx);
  add_to_sum(&sums->xy, part.xy);
  add_to_sum(&sums->yy, part.yy);
  atomic_min(&sums->left, part.left);
  atomic_min(&sums->top, part.top);
  atomic_max(&sums->right, part.right);
  atomic_max(&sums->bottom, part.bottom);
}

// Adds each part to its component's first, and leaves only the bits of those in `roots`.
KERNEL(LIST_THREADS, 1)
void add_up_parts(int cell_count, GLOBAL uint* roots, GLOBAL int* parents,
                  GLOBAL Moments* moments) {
  const int index = global_x();
  if (index >= cell_count) return;
  uint first_parts = 0;
  for (uint rest = roots[index]; rest != 0; rest &= rest - 1) {
    const int node = index * CELL_NODES + lowest_bit(rest);
    const int root = find_root(parents, node);
    if (root == node) {
      first_parts |= 1u << lowest_bit(rest);
    } else {
      add_to_component(moments + root, moments[node]);
    }
  }
  roots[index] = first_parts;
}
