// How every back end sees a mask. A band is two rows, and a cell is 32 columns of a band, as bits.
// Any two pixels in neighbouring columns of a band touch, so a run of columns that have a pixel is
// connected. Such a run within a cell is a segment. Segments are the nodes of the union-find,
// numbered by their place: band by band, and from left to right.

#define CELL_COLUMNS 32
#define CELL_NODES 16  // Segments begin at least two columns apart.

#if defined(FOVEA_HOST)
DEVICE int lowest_bit(uint bits) { return std::countr_zero(bits); }
DEVICE int highest_bit(uint bits) { return 31 - std::countl_zero(bits); }
#elif defined(FOVEA_CUDA)
DEVICE int lowest_bit(uint bits) { return __ffs(bits) - 1; }
DEVICE int highest_bit(uint bits) { return 31 - __clz(bits); }
DEVICE int popcount(uint bits) { return __popc(bits); }
#else
DEVICE int lowest_bit(uint bits) { return 31 - clz(bits & -bits); }
DEVICE int highest_bit(uint bits) { return 31 - clz(bits); }
#endif

// Bit 0 is the leftmost column.
typedef struct {
  uint upper;
  uint lower;
} Cell;

DEVICE uint columns_of(Cell cell) { return cell.upper | cell.lower; }

// The bits of the cell that begins at column `x` which lie within the image.
DEVICE uint columns_within(int x, int width) {
  return width - x >= CELL_COLUMNS ? ~0u : (1u << (width - x)) - 1;
}

// The carry of the addition runs through the segment.
DEVICE uint first_segment(uint columns) { return columns & ~(columns + (columns & -columns)); }

// Nodes are counted from the first of their cell.
DEVICE int node_of(uint segment) { return lowest_bit(segment) >> 1; }

DEVICE int node_at_column(uint columns, int column) {
  const uint starts = columns & ~(columns << 1);
  return highest_bit(starts & (~0u >> (CELL_COLUMNS - 1 - column))) >> 1;
}

// The cells that touch a cell and come before it.
typedef struct {
  Cell left;
  Cell above_left;
  Cell above;
  Cell above_right;
} Neighbours;

#define TOUCHES_LEFT 1u
#define TOUCHES_ABOVE_LEFT 2u
#define TOUCHES_ABOVE_RIGHT 4u

// Where a segment touches its cell's neighbours.
typedef struct {
  uint above;  // Columns of the cell above.
  uint sides;  // TOUCHES_ flags.
} Contacts;

DEVICE Contacts contacts_of(uint segment, Cell cell, Neighbours around) {
  const int last = CELL_COLUMNS - 1;
  const uint upper = segment & cell.upper;
  Contacts contacts;
  contacts.above = (upper | upper << 1 | upper >> 1) & around.above.lower;
  contacts.sides = (segment & columns_of(around.left) >> last) * TOUCHES_LEFT |
                   (upper & around.above_left.lower >> last) * TOUCHES_ABOVE_LEFT |
                   (upper >> last & around.above_right.lower) * TOUCHES_ABOVE_RIGHT;
  return contacts;
}

DEVICE bool any_contact(Contacts contacts) { return (contacts.above | contacts.sides) != 0; }

// Removes one touched segment from `contacts`, and returns its node. The nodes of the cell above
// begin at `above`, and those of this cell at 0.
DEVICE int take_contact(Contacts* contacts, Neighbours around, int above) {
  const int last = CELL_COLUMNS - 1;
  if (contacts->above != 0) {
    const uint columns = columns_of(around.above);
    const int column = lowest_bit(contacts->above);
    contacts->above &= columns + (1u << column);
    return above + node_at_column(columns, column);
  }
  const uint side = contacts->sides & -contacts->sides;
  contacts->sides ^= side;
  if (side == TOUCHES_LEFT) return node_at_column(columns_of(around.left), last) - CELL_NODES;
  if (side == TOUCHES_ABOVE_RIGHT) return above + CELL_NODES;
  return above - CELL_NODES + node_at_column(columns_of(around.above_left), last);
}
