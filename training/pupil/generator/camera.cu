// From light to the 8-bit levels that a camera and its codec give.

constexpr int kBlock = 8;

FUNCTION float response(const Camera& camera, float light) {
  const float exposed = fmaxf(camera.gain * light, 1e-6F);
  const float rolled_off = mix(exposed, 1.1F * tanhf(exposed), camera.shoulder);
  return 255 * fminf(mix(camera.black, 1, powf(rolled_off, camera.gamma)), 1.1F);
}

// Nearly normal, with a deviation of 1.
FUNCTION float white_noise(int x, int y, unsigned seed) {
  const unsigned bits = hash(x, y, seed);
  return 1.73F * (part(bits, 0) + part(bits, 1) + part(bits, 2) + part(bits, 3) - 2);
}

FUNCTION float expose(const Scene& scene, const float* light, int x, int y) {
  const Camera& camera = scene.camera;
  const auto inside = [&](int at) { return at < 0 ? 0 : at < scene.side ? at : scene.side - 1; };
  float blurred = 0;
  for (int row = 0; row < kBlurSide; ++row) {
    const float* line = light + inside(y + row - kBlurSide / 2) * kCanvas;
    for (int column = 0; column < kBlurSide; ++column) {
      blurred += camera.blur[row * kBlurSide + column] * line[inside(x + column - kBlurSide / 2)];
    }
  }
  float level = response(camera, blurred);
  level += (camera.noise + camera.photon_noise * sqrtf(fmaxf(level, 0) / 255)) *
               white_noise(x, y, scene.seed + 80) +
           camera.smooth_noise * clouds({0.4F * x, 0.4F * y}, scene.seed + 81) +
           camera.row_noise * white_noise(0, y, scene.seed + 83);
  if (y < scene.foreground.border * scene.side) level = 0;
  return roundf(clamp(camera.inverts ? 255 - level : level, 0, 255));
}

// A DCT of each row, or its inverse, written as columns. Twice is the two-dimensional one.
FUNCTION void transform_rows(const float* basis, bool inverse, const float* from, float* to) {
  for (int row = 0; row < kBlock; ++row) {
    for (int out = 0; out < kBlock; ++out) {
      float sum = 0;
      for (int in = 0; in < kBlock; ++in) {
        sum += from[row * kBlock + in] * basis[inverse ? in * kBlock + out : out * kBlock + in];
      }
      to[out * kBlock + row] = sum;
    }
  }
}

// What JPEG and video codecs do to the block that starts at `corner`.
FUNCTION void compress_block(float quantiser, float* corner) {
  constexpr int kCount = kBlock * kBlock;
  float basis[kCount], block[kCount], half_done[kCount];
  for (int i = 0; i < kCount; ++i) {
    basis[i] =
        (i < kBlock ? 0.353553F : 0.5F) * cosf(kPi * (i / kBlock) * (i % kBlock + 0.5F) / kBlock);
    block[i] = corner[i / kBlock * kCanvas + i % kBlock];
  }
  transform_rows(basis, false, block, half_done);
  transform_rows(basis, false, half_done, block);
  for (int i = 0; i < kCount; ++i) {
    const float step = quantiser * (1 + 0.25F * (i / kBlock + i % kBlock));
    block[i] = step * roundf(block[i] / step);
  }
  transform_rows(basis, true, block, half_done);
  transform_rows(basis, true, half_done, block);
  for (int i = 0; i < kCount; ++i)
    corner[i / kBlock * kCanvas + i % kBlock] = roundf(clamp(block[i], 0, 255));
}
