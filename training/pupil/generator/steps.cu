// The steps that draw a batch, in order. Each runs for `count` items: on a GPU a thread for each,
// and elsewhere in a loop.

constexpr int kPixels = kCanvas * kCanvas;
constexpr int kBlocks = kPixels / (kBlock * kBlock);
constexpr int kSceneBytes = 4096;  // What generator.py allocates.
static_assert(sizeof(Scene) <= kSceneBytes);

#define PARAMETERS \
  int count, unsigned first_seed, Scene *scenes, Truth *truths, float *light, float *pictures
#ifdef __CUDACC__
#define STEP(name) extern "C" __global__ void name(PARAMETERS)
#define FOR_EACH(item) \
  for (int item = blockIdx.x * blockDim.x + threadIdx.x; item < count; item = count)
#else
#define STEP(name) extern "C" void name(PARAMETERS)
#define FOR_EACH(item) for (int item = 0; item < count; ++item)
#endif

STEP(choose_scenes) {
  FOR_EACH(item) {
    choose_scene(scramble(first_seed + item), scenes[item]);
    describe(scenes[item], truths[item]);
  }
}

STEP(paint_scenes) {
  FOR_EACH(item) {
    const Scene& scene = scenes[item / kPixels];
    const int x = item % kCanvas;
    const int y = item % kPixels / kCanvas;
    if (x < scene.side && y < scene.side) light[item] = paint(scene, {1.0F * x, 1.0F * y});
  }
}

STEP(expose_pictures) {
  FOR_EACH(item) {
    const Scene& scene = scenes[item / kPixels];
    const int x = item % kCanvas;
    const int y = item % kPixels / kCanvas;
    const bool is_inside = x < scene.side && y < scene.side;
    pictures[item] = is_inside ? expose(scene, light + item / kPixels * kPixels, x, y) : 0;
  }
}

STEP(compress_pictures) {
  FOR_EACH(item) {
    const Scene& scene = scenes[item / kBlocks];
    const int x = item % kBlocks * kBlock % kCanvas;
    const int y = item % kBlocks * kBlock / kCanvas * kBlock;
    if (scene.camera.quantiser == 0 || x >= scene.side || y >= scene.side) continue;
    compress_block(scene.camera.quantiser, pictures + item / kBlocks * kPixels + y * kCanvas + x);
  }
}
