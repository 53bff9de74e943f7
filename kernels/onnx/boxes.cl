// One candidate box from a detector's output, and the overlap of two. The CPU compiles this too, so
// every back end keeps the same boxes.

// What a candidate's first channels mean. The scores of the classes follow them.
#define BOXES_V5 0     // The centre, the size and the objectness.
#define BOXES_V8 1     // The centre and the size.
#define BOXES_YOLOX 2  // As v5, but in cells from its own cell, and the size as a logarithm.
#define BOXES_END_TO_END 3  // Two corners, the score and the class's number; nothing follows.

#define MAX_CANDIDATES 30000  // The best of those above the threshold, as in Ultralytics.
#define MAX_GRIDS 4
#define FIRST_STRIDE 8

// A score above this is no probability, so the tensor does not have the format.
#define MAX_SCORE 1.5f
// YOLOX's offsets and logarithms stay below this. Numbers above it are pixels.
#define MAX_RAW_COORDINATE 8.0f
#define MAX_CLASS_NUMBER 1e6f
#define INFINITY_BITS 0x7f800000u

typedef struct {
  int first;  // The index of its first candidate.
  int columns;
} BoxGrid;

typedef struct {
  int kind;
  int candidates;
  int classes;
  int first_class;  // A channel.
  // In elements.
  int candidate_step;
  int channel_step;
  int is_float16;
  int is_in_doubt;  // Whether the tensor may have another format instead.
  BoxGrid grids[MAX_GRIDS];  // Only for YOLOX. The stride doubles from one to the next.
} BoxFormat;

typedef struct {
  float score_min;
  float iou_max;
  int max_boxes;
} BoxLimits;

// Edges in the input tensor, whose first pixel covers 0 to 1.
typedef struct __attribute__((aligned(16))) {
  float left;
  float top;
  float right;
  float bottom;
  float score;  // 0 if it is dropped, and above MAX_SCORE if its numbers contradict the format.
  int class_index;
  int index;  // In the tensor.
  int padding;
} Box;

typedef struct {
  float score;
  int index;
} BestClass;

DEVICE bool is_finite_number(float value) { return fabs(value) < as_float(INFINITY_BITS); }

DEVICE float channel_of(GLOBAL const uchar* tensor, BoxFormat format, int candidate, int channel) {
  const int at = candidate * format.candidate_step + channel * format.channel_step;
  if (format.is_float16) return float16_to_float(((GLOBAL const ushort*)tensor)[at]);
  return ((GLOBAL const float*)tensor)[at];
}

// Channel 4 is an end-to-end export's score.
DEVICE float objectness_of(GLOBAL const uchar* tensor, BoxFormat format, int candidate) {
  return format.kind == BOXES_V8 ? 1.0f : channel_of(tensor, format, candidate, 4);
}

// The first of equals wins. So does a NaN, which then drops the candidate.
DEVICE BestClass better_class(BestClass best, float score, int index) {
  const float number = score == score ? score : as_float(INFINITY_BITS);
  if (number > best.score || (number == best.score && index < best.index)) {
    best.score = number;
    best.index = index;
  }
  return best;
}

// Among every `step`th class from `first` on.
DEVICE BestClass best_class(GLOBAL const uchar* tensor, BoxFormat format, int candidate, int first,
                            int step) {
  enum { kLoadsInFlight = 10 };
  BestClass best = {0.0f, 0};
  for (int start = first; start < format.classes; start += kLoadsInFlight * step) {
    float scores[kLoadsInFlight];
    UNROLL
    for (int i = 0; i < kLoadsInFlight; ++i) {
      const int index = min(start + i * step, format.classes - 1);
      scores[i] = channel_of(tensor, format, candidate, format.first_class + index);
    }
    UNROLL
    for (int i = 0; i < kLoadsInFlight; ++i) {
      best = better_class(best, scores[i], min(start + i * step, format.classes - 1));
    }
  }
  return best;
}

DEVICE Box box_around(float x, float y, float width, float height) {
  const Box box = {x - 0.5f * width, y - 0.5f * height, x + 0.5f * width, y + 0.5f * height,
                   0.0f, 0, 0, 0};
  return box;
}

DEVICE Box box_in_grid(BoxFormat format, int candidate, float x, float y, float log_width,
                       float log_height) {
  BoxGrid grid = format.grids[0];
  float stride = FIRST_STRIDE;
  UNROLL
  for (int level = 1; level < MAX_GRIDS; ++level) {
    if (candidate >= format.grids[level].first) {
      grid = format.grids[level];
      stride *= 2.0f;
    }
  }
  const int row = (candidate - grid.first) / grid.columns;
  const int column = (candidate - grid.first) % grid.columns;
  return box_around((x + (float)column) * stride, (y + (float)row) * stride,
                    portable_exp(log_width) * stride, portable_exp(log_height) * stride);
}

DEVICE Box dropped_box() { return box_around(0.0f, 0.0f, 0.0f, 0.0f); }

// It outranks every real box, so the host finds it in the first row.
DEVICE Box contradiction(int candidate) {
  Box box = dropped_box();
  box.score = 2.0f * MAX_SCORE;
  box.index = candidate;
  return box;
}

// For a candidate whose objectness is above the threshold.
DEVICE Box decode_box(GLOBAL const uchar* tensor, BoxFormat format, int candidate, float objectness,
                      BestClass best, float score_min) {
  const bool is_end_to_end = format.kind == BOXES_END_TO_END;
  const float score = is_end_to_end ? objectness : objectness * best.score;
  if (!(score > score_min) && objectness <= MAX_SCORE) return dropped_box();
  const float x = channel_of(tensor, format, candidate, 0);
  const float y = channel_of(tensor, format, candidate, 1);
  const float u = channel_of(tensor, format, candidate, 2);
  const float v = channel_of(tensor, format, candidate, 3);
  if (!is_finite_number(score + x + y + u + v)) return dropped_box();
  if (objectness > MAX_SCORE || best.score > MAX_SCORE) return contradiction(candidate);

  Box box = box_around(x, y, u, v);
  if (format.kind == BOXES_YOLOX) {
    if (fmin(fmin(x, y), fmin(u, v)) > MAX_RAW_COORDINATE) return contradiction(candidate);
    box = box_in_grid(format, candidate, x, y, u, v);
  }
  box.class_index = best.index;
  if (is_end_to_end) {
    const float number = channel_of(tensor, format, candidate, 5);
    if (!is_finite_number(number)) return dropped_box();
    box.class_index = (int)clamp(number, 0.0f, MAX_CLASS_NUMBER);
    if ((float)box.class_index != number) return contradiction(candidate);
    if (format.is_in_doubt && (u < x || v < y)) return contradiction(candidate);
    box.left = x;
    box.top = y;
    box.right = u;
    box.bottom = v;
  }
  const float area = (box.right - box.left) * (box.bottom - box.top);
  if (!(box.right > box.left && area > 0.0f && is_finite_number(area))) return dropped_box();
  box.score = fmin(score, MAX_SCORE);
  box.index = candidate;
  return box;
}

// The higher score has the larger key, and of equal scores the one that is first in the tensor.
DEVICE uint64 rank_key(Box box) { return (uint64)as_uint(box.score) << 32 | (uint)~box.index; }

// Whether the intersection over the union, in torchvision's arithmetic, is above the limit. A
// quotient rounds to more than the limit exactly if it exceeds it by over half a unit in the last
// place, which can be told without dividing. So a GPU needs no branch.
DEVICE bool is_duplicate(Box a, Box b, float iou_max) {
  const bool is_same_class = a.class_index == b.class_index;
  const float width = fmax(fmin(a.right, b.right) - fmax(a.left, b.left), 0.0f);
  const float height = fmax(fmin(a.bottom, b.bottom) - fmax(a.top, b.top), 0.0f);
  const float common = width * height;
#ifdef FOVEA_HOST
  if (!is_same_class || common == 0.0f) return false;
#endif
  const float area_a = (a.right - a.left) * (a.bottom - a.top);
  const float area_b = (b.right - b.left) * (b.bottom - b.top);
  const float either = area_a + area_b - common;
  const float half_unit = as_float(as_uint(iou_max) & INFINITY_BITS) * 0x1p-24f;
  return is_same_class & (fma(-iou_max, either, common) > half_unit * either);
}
