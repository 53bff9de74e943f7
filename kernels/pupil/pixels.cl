// Reads a Plane. Callers give `bytes` as a constant.

DEVICE float read_sample(GLOBAL const uchar* row, int x, int bytes) {
  if (bytes == 1) return (float)row[x];
  if (bytes == 2) return (float)((GLOBAL const ushort*)row)[x];
  const float value = ((GLOBAL const float*)row)[x];
  return fabs(value) <= LARGEST_SAMPLE ? value : 0.0f;
}

DEVICE GLOBAL const uchar* row_of(GLOBAL const uchar* pixels, Plane plane, int y) {
  return pixels + (plane.offset + y * plane.stride);
}

DEVICE bool is_inside(Plane plane, float x, float y) {
  return x >= 0.0f && y >= 0.0f && x <= (float)(plane.width - 1) && y <= (float)(plane.height - 1);
}

// Bilinear, with the edges repeated.
DEVICE float read_between(GLOBAL const uchar* pixels, Plane plane, int bytes, float x, float y) {
  x = clamp(x, 0.0f, (float)(plane.width - 1));
  y = clamp(y, 0.0f, (float)(plane.height - 1));
  const int left = (int)x;
  const int top = (int)y;
  const int right = min(left + 1, plane.width - 1);
  GLOBAL const uchar* upper = row_of(pixels, plane, top);
  GLOBAL const uchar* lower = row_of(pixels, plane, min(top + 1, plane.height - 1));
  const float across = x - (float)left;
  const float upper_left = read_sample(upper, left, bytes);
  const float lower_left = read_sample(lower, left, bytes);
  const float above = upper_left + across * (read_sample(upper, right, bytes) - upper_left);
  const float below = lower_left + across * (read_sample(lower, right, bytes) - lower_left);
  return above + (y - (float)top) * (below - above);
}

// The unit vector of ray `ray`, which may be in its second turn. See ray_directions().
DEVICE float direction_x(GLOBAL const float* directions, int ray) { return directions[ray]; }
DEVICE float direction_y(GLOBAL const float* directions, int ray) {
  return directions[ray + 3 * RAYS / 4];
}
