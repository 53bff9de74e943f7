// A union-find that many threads work on at once. A node's parent comes before it, so a root is its
// component's first segment, whatever the order of the unions. With IN_TILE the parents are those
// of one tile in shared memory, and otherwise those of the image.

#ifdef FOVEA_CUDA
#define atomic_cmpxchg(target, expected, value) atomicCAS((int*)(target), expected, value)
#define atomic_min(target, value) atomicMin((int*)(target), value)
#define atomic_max atomicMax
#endif

#ifdef IN_TILE
#define PARENTS LOCAL volatile int*
// A gap after each cell's nodes spreads a warp's accesses over the banks.
#define PARENT_OF(node) parents[(node) + (node) / CELL_NODES]
#else
#define PARENTS GLOBAL volatile int*
#define PARENT_OF(node) parents[node]
#endif

// The size of the image in cells.
typedef struct {
  int cells_x;
  int bands;
} CellGrid;

// It halves the path. Other threads do so too, but a parent is only ever replaced by an earlier
// ancestor, so an outdated one still leads to the root.
DEVICE int find_root(PARENTS parents, int node) {
  int parent = PARENT_OF(node);
  while (parent != node) {
    const int grandparent = PARENT_OF(parent);
    if (grandparent != parent) atomic_min(&PARENT_OF(node), grandparent);
    node = parent;
    parent = grandparent;
  }
  return node;
}

DEVICE void unite(PARENTS parents, int a, int b) {
  bool united = false;
  while (!united) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    const int later = max(a, b);
    united = a == b || atomic_cmpxchg(&PARENT_OF(later), later, min(a, b)) == later;
  }
}

// Unites each segment of a cell with those that it touches. `index` counts cells, in rows of
// `cells_x`.
DEVICE void unite_cell(PARENTS parents, int index, int cells_x, Cell cell, Neighbours around) {
  const int first_node = index * CELL_NODES;
  for (uint rest = columns_of(cell); rest != 0; rest ^= first_segment(rest)) {
    Contacts contacts = contacts_of(first_segment(rest), cell, around);
    while (any_contact(contacts)) {
      const int other = take_contact(&contacts, around, -cells_x * CELL_NODES);
      unite(parents, first_node + node_of(rest), first_node + other);
    }
  }
}
