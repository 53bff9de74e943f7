// From the frame to the sums of the networks' inputs. A thread sums the taps of one input pixel.

DEVICE float sum_taps(GLOBAL const uchar* frame, Plane plane, Span column, Span row, int flags) {
  if (!is_span_inside(column, plane.width) || !is_span_inside(row, plane.height)) return OUTSIDE;
  float sum = 0.0f;
  UNROLL for (int across = 0; across < TAPS; ++across) {
    const int x = tap_of(column, across, plane.width);
    float column_sum = 0.0f;
    UNROLL for (int down = 0; down < TAPS; ++down) {
      const int y = tap_of(row, down, plane.height);
      column_sum += read_sample(row_of(frame, plane, y), x, SAMPLE_BYTES);
    }
    sum += column_sum;
  }
  return (flags & INVERTED) != 0 ? -sum : sum;
}

KERNEL(INPUT_THREADS, 1)
void sample_region(GLOBAL const uchar* frame, Plane plane, DetectorLayout layout,
                   GLOBAL float* sums) {
  const int index = global_x();
  if (index >= 4 * sum_quads(layout.width, layout.height)) return;
  const int y = index / layout.width;
  const Span column = detector_span(layout.left, layout.pixel, index % layout.width);
  const Span row = detector_span(layout.top, layout.pixel, y);
  sums[index] = y < layout.height ? sum_taps(frame, plane, column, row, layout.flags) : OUTSIDE;
}

// Each row of groups samples one of `crops`. With `is_next` it samples one of their next crops
// instead, and copies their `refinements` to `answer`. That and `crops` may be across the bus.
ROOMY_KERNEL(INPUT_THREADS, 1, 2)
void sample_crops(GLOBAL const uchar* frame, Plane plane, GLOBAL const float4* crops, int is_next,
                  GLOBAL const float* refinements, GLOBAL float* answer, GLOBAL float* sums) {
  SHARED Crop shared_crop;
  const int number = is_next != 0 ? group_y() / NEXT_CROPS : group_y();
  GLOBAL const float* outputs = refinements + number * REFINED_OUTPUTS;
  if (local_x() == 0) {
    const float4 words = crops[number];
    Crop crop = {words.x, words.y, words.z, (int)as_uint(words.w)};
    if (is_next != 0) {
      crop = next_crop(crop, outputs[REFINED_X], outputs[REFINED_Y], outputs[REFINED_RADIUS],
                       group_y() % NEXT_CROPS);
    }
    shared_crop = crop;
  }
  const int index = global_x();
  const int copied = index - WARP_THREADS;  // By a warp that would only wait.
  if (is_next != 0 && group_y() % NEXT_CROPS == 0 && (uint)copied < REFINED_OUTPUTS) {
    answer[number * REFINED_OUTPUTS + copied] = outputs[copied];
  }
  group_barrier();
  const Crop crop = shared_crop;
  const Span column = crop_span(crop.x, crop.radius, crop.flags & MIRRORED, index % CROP_SIDE);
  const Span row = crop_span(crop.y, crop.radius, 0, index / CROP_SIDE);
  sums[group_y() * CROP_SIDE * CROP_SIDE + index] = sum_taps(frame, plane, column, row, crop.flags);
}
