// A thread makes one pixel of the image from one cell of the maps.

#define PIXEL_VALUES 0     // A float for each plane.
#define PIXEL_COLOR 1      // A byte for each plane: the value times `gain`, plus `offset`.
#define PIXEL_THRESHOLD 2  // 255 where the value is above `limit`.
#define PIXEL_CLASS 3      // The class's number.
#define PIXEL_IS_CLASS 4   // 255 where the class is in [first_class, last_class].

#define ACTIVATE_NONE 0
#define ACTIVATE_SIGMOID 1
#define ACTIVATE_SOFTMAX 2

typedef struct {
  int channel;
  float gain;
  float offset;
} PixelPlane;

typedef struct {
  int pixel;
  int activation;
  int planes;
  PixelPlane plane[3];
  float limit;
  float first_class;
  float last_class;
} PixelRule;

#ifndef FOVEA_HOST
DEVICE float activated(GLOBAL const uchar* tensor, Maps maps, int cell, int channel,
                       int activation) {
  const float value = map_element(tensor, ELEMENT, cell + channel * maps.channel_step);
  if (activation == ACTIVATE_NONE) return value;
  if (activation == ACTIVATE_SIGMOID) return 1.0f / (1.0f + portable_exp(-value));
  float sum = 0.0f;
  for (int other = 0; other < maps.channels; ++other) {
    sum += portable_exp(map_element(tensor, ELEMENT, cell + other * maps.channel_step) - value);
  }
  return 1.0f / sum;
}

// A single channel holds the class itself.
DEVICE float class_of_cell(GLOBAL const uchar* tensor, Maps maps, int cell) {
  if (maps.channels == 1) return map_element(tensor, ELEMENT, cell);
  float best = -INFINITY;
  int best_channel = 0;
  _Pragma("unroll 8") for (int channel = 0; channel < maps.channels; ++channel) {
    const float value = map_element(tensor, ELEMENT, cell + channel * maps.channel_step);
    if (value > best) {
      best = value;
      best_channel = channel;
    }
  }
  return (float)best_channel;
}

KERNEL(32, 8)
void map_image(GLOBAL const uchar* RESTRICT tensor, Maps maps, CellWindow window, PixelRule rule,
               GLOBAL uchar* RESTRICT out, int out_stride) {
  const int x = global_x();
  const int y = global_y();
  if (window.left + x >= window.right || window.top + y >= window.bottom) return;
  const int cell = map_index(maps, 0, window.left + x, window.top + y);
  GLOBAL uchar* row = out + y * out_stride;

  if (rule.pixel == PIXEL_CLASS || rule.pixel == PIXEL_IS_CLASS) {
    const float found = class_of_cell(tensor, maps, cell);
    const uchar mask = found >= rule.first_class && found <= rule.last_class ? 255 : 0;
    row[x] = rule.pixel == PIXEL_CLASS ? (uchar)biased_integer(found, 255.0f) : mask;
    return;
  }
  UNROLL for (int index = 0; index < 3; ++index) {
    if (index >= rule.planes) break;
    const PixelPlane plane = rule.plane[index];
    const float value = activated(tensor, maps, cell, plane.channel, rule.activation);
    const int sample = x * rule.planes + index;
    if (rule.pixel == PIXEL_VALUES) {
      ((GLOBAL float*)row)[sample] = value;
    } else if (rule.pixel == PIXEL_COLOR) {
      row[sample] = (uchar)biased_integer(value * plane.gain + plane.offset, 255.0f);
    } else {
      row[sample] = value > rule.limit ? 255 : 0;
    }
  }
}
#endif
