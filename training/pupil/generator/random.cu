// Random numbers, noise and small arithmetic. The generator compiles as CUDA and as C++.

#ifdef __CUDACC__
#define FUNCTION __device__ inline
#else
#include <cmath>
#define FUNCTION inline
#endif

constexpr float kPi = 3.14159265F;

struct Point {
  float x, y;
};

FUNCTION Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
FUNCTION Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
FUNCTION Point operator*(float factor, Point p) { return {factor * p.x, factor * p.y}; }
FUNCTION float length(Point p) { return sqrtf(p.x * p.x + p.y * p.y); }
FUNCTION Point direction(float angle) { return {cosf(angle), sinf(angle)}; }
// The coordinates of `p` along the unit vector `axis` and across it, and the way back.
FUNCTION Point along(Point axis, Point p) {
  return {axis.x * p.x + axis.y * p.y, axis.x * p.y - axis.y * p.x};
}
FUNCTION Point turned(Point axis, Point p) { return along({axis.x, -axis.y}, p); }

FUNCTION float square(float value) { return value * value; }
FUNCTION float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }
FUNCTION float mix(float from, float to, float share) { return from + (to - from) * share; }
FUNCTION float bell(float distance, float width) { return expf(-square(distance / width)); }
// 1 where the signed distance is below -softness, and 0 above +softness.
FUNCTION float cover(float distance, float softness) {
  const float share = clamp(0.5F - 0.5F * distance / softness, 0, 1);
  return share * share * (3 - 2 * share);
}

FUNCTION unsigned scramble(unsigned bits) {
  bits = (bits ^ bits >> 16) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15) * 0x85ebca77U;
  return bits ^ bits >> 13;
}
FUNCTION unsigned hash(int x, int y, unsigned seed) {
  return scramble(x * 0x27d4eb2fU + y * 0x165667b1U + seed * 0xc2b2ae3dU);
}
FUNCTION float unit(unsigned bits) { return (bits >> 8) * (1.0F / (1 << 24)); }
// One of four numbers from 0 to 1 in a hash.
FUNCTION float part(unsigned bits, int index) { return (bits >> 8 * index & 255) / 255.0F; }

// Value noise from -1 to 1, with features of size 1.
FUNCTION float noise(float x, float y, unsigned seed) {
  const int left = static_cast<int>(floorf(x));
  const int top = static_cast<int>(floorf(y));
  const float across = cover(0.5F - (x - left), 0.5F);
  const float upper = mix(unit(hash(left, top, seed)), unit(hash(left + 1, top, seed)), across);
  const float lower =
      mix(unit(hash(left, top + 1, seed)), unit(hash(left + 1, top + 1, seed)), across);
  return 2 * mix(upper, lower, cover(0.5F - (y - top), 0.5F)) - 1;
}
// Two octaves, on lattices that are turned against each other.
FUNCTION float clouds(Point p, unsigned seed) {
  return noise(0.94F * p.x + 0.34F * p.y, 0.94F * p.y - 0.34F * p.x, seed) +
         0.5F * noise(1.7F * p.x - 1.5F * p.y, 1.7F * p.y + 1.5F * p.x, seed + 1);
}

struct Random {
  unsigned seed;
  int count = 0;

  FUNCTION unsigned bits() { return scramble(hash(++count, 0, seed) ^ seed); }
  FUNCTION float uniform(float low, float high) { return mix(low, high, unit(bits())); }
  FUNCTION float log_uniform(float low, float high) { return low * powf(high / low, unit(bits())); }
  FUNCTION float within(float limit) { return uniform(-limit, limit); }
  // The same, but more often near 0.
  FUNCTION float around(float limit) { return 0.5F * (within(limit) + within(limit)); }
  FUNCTION bool chance(float share) { return unit(bits()) < share; }
  FUNCTION float sometimes(float share, float low, float high) {
    return chance(share) ? uniform(low, high) : 0;
  }
  FUNCTION int below(int count) { return static_cast<int>(bits() % count); }
  FUNCTION Point heading() { return direction(within(kPi)); }
  FUNCTION Point in_disc(float radius) { return radius * sqrtf(unit(bits())) * heading(); }
};
