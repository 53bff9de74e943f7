// Arithmetic for the decoders that gives the same bits on every back end.

DEVICE float float16_to_float(ushort bits) {
  const uint sign = (uint)(bits & 0x8000) << 16;
  const uint magnitude = (uint)(bits & 0x7fff);
  const uint kSmallestNormal = 0x0400;
  const uint kInfinity = 0x7c00;
  if (magnitude < kSmallestNormal) return as_float(sign | as_uint((float)magnitude * 0x1p-24f));
  const uint rebias = (magnitude >= kInfinity ? 255u - 31u : 127u - 15u) << 23;
  return as_float(sign | ((magnitude << 13) + rebias));
}

// Within two units in the last place. It gives 0 below -87, and infinity above 88.
DEVICE float portable_exp(float x) {
  if (x < -87.0f) return 0.0f;
  if (!(x <= 88.0f)) return x * as_float(0x7f800000u);
  // x is twos * ln(2) + rest. The first part of ln(2) has so few bits that its product is exact.
  const int twos = (int)(x * 1.44269504f + (x < 0.0f ? -0.5f : 0.5f));
  const float rest = (x - (float)twos * 0.693359375f) + (float)twos * 2.12194440e-4f;
  float series = 1.0f;
  UNROLL
  for (int power = 7; power > 0; --power) series = 1.0f + series * (rest * (1.0f / (float)power));
  return series * as_float((uint)(twos + 127) << 23);
}
