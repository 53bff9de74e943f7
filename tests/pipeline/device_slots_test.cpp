// Frames that arrive in a device's memory, and images that stay there.
#include <random>

#include "pipeline/backends/gpu/nv12_splitter.hpp"
#include "pipeline/stream.hpp"
#include "tests/support/collector.hpp"
#include "tests/support/targets.hpp"

namespace fovea::test {
namespace {

constexpr ImageSpec kSpec{PixelFormat::i420, 70, 50};
const std::vector<StageSpec> kStages{{"gray"}, {"sobel"}};

Image random_image(const ImageSpec& spec, unsigned seed) {
  Image image(spec);
  std::mt19937 random(seed);
  for (std::byte& byte : std::span(image.view().data[0], ImageLayout::padded(spec).bytes)) {
    byte = static_cast<std::byte>(random());
  }
  return image;
}

class DeviceSlots : public TargetTest {
 protected:
  // As a decoder does: on a queue of its own.
  void submit_on_device(Stream& stream, const Image& image) {
    Frame frame = stream.acquire_on_device(image.spec());
    const auto queue = device()->make_queue();
    queue->upload(image.view().data[0], frame.buffer());
    queue->finish();
    stream.submit(std::move(frame));
  }

  Image download(const Buffer& buffer, const ImageSpec& spec) {
    Image image(spec);
    const auto queue = device()->make_queue();
    queue->download(buffer, image.view().data[0]);
    queue->finish();
    return image;
  }

  Collector collector;
};

TEST_P(DeviceSlots, GiveTheSameImagesAsPinnedOnesThroughChanges) {
  constexpr unsigned kFrames = 8;
  Stream stream({.stages = kStages}, device(), collector);
  for (const bool on_device : {true, false}) {
    stream.reconfigure(kStages);
    for (unsigned id = 0; id < kFrames; ++id) {
      if (id == kFrames / 2) stream.reconfigure({{"gray"}, {"sobel", {{"output", "x"}}}});
      const Image image = random_image(kSpec, id);
      on_device ? submit_on_device(stream, image) : submit_image(stream, image.view());
    }
  }
  stream.drain();
  ASSERT_EQ(collector.results.size(), 2 * kFrames);
  for (unsigned id = 0; id < kFrames; ++id) {
    const auto& images = collector.results[id].images;
    EXPECT_TRUE(same_pixels(images.at("source").view(), random_image(kSpec, id).view()));
    EXPECT_TRUE(same_pixels(images.at("sobel").view(),
                            collector.results[kFrames + id].images.at("sobel").view()));
  }
}

TEST_P(DeviceSlots, NeedNoStage) {
  Stream stream({}, device(), collector);
  submit_on_device(stream, random_image(kSpec, 1));
  stream.drain();
  EXPECT_TRUE(same_pixels(collector.results.at(0).images.at("source").view(),
                          random_image(kSpec, 1).view()));
}

TEST_P(DeviceSlots, AnyOutputCanBeCopiedWithinTheDevice) {
  const Image image = random_image(kSpec, 1);
  Stream stream({.stages = kStages}, device(), collector);
  submit_image(stream, image.view());
  stream.drain();
  const auto expected = std::move(collector.results.at(0).images);
  const std::vector<OutputInfo> outputs = stream.plan_info()->outputs;

  for (const bool on_device : {true, false}) {
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      const ImageSpec& spec = outputs[output].spec;
      const Buffer copy = device()->allocate(ImageLayout::padded(spec).bytes, Place::device);
      // Another picture first, so that nothing right is left over in the lane.
      collector.choose_demand = nullptr;
      on_device ? submit_on_device(stream, random_image(kSpec, 2))
                : submit_image(stream, random_image(kSpec, 2).view());
      stream.drain();
      collector.choose_demand = [&](const FrameInfo&) {
        return Demand{.copies = {{output, &copy}}};
      };
      on_device ? submit_on_device(stream, image) : submit_image(stream, image.view());
      stream.drain();
      EXPECT_TRUE(collector.results.back().images.empty());
      EXPECT_TRUE(
          same_pixels(download(copy, spec).view(), expected.at(outputs[output].name).view()))
          << outputs[output].name << (on_device ? " from the device" : " from the host");
    }
  }
}

FOVEA_ON_EVERY_BACKEND(DeviceSlots);

class Nv12Splitting : public DeviceSlots {};

TEST_P(Nv12Splitting, MovesEverySampleFromAnyOffsetAndStride) {
  Nv12Splitter splitter(dynamic_cast<GpuDevice&>(*device()));
  const auto queue = device()->make_queue();
  for (const auto& [width, height] : {std::pair{1, 1}, {2, 2}, {63, 9}, {64, 16}, {522, 35}}) {
    const ImageLayout layout = ImageLayout::padded({PixelFormat::i420, width, height});
    const ImageSpec& spec = layout.spec;
    const int stride = width + 3;
    const int luma = 5;
    const int chroma = luma + stride * (height + 1);
    const Image bytes = random_image({PixelFormat::gray8, chroma + stride * spec.rows(1), 1}, 1);
    const std::uint8_t* surface = bytes.view().row(0);
    const Buffer from = device()->allocate(bytes.spec().width, Place::device);
    const Buffer to = device()->allocate(layout.bytes, Place::device);
    queue->upload(bytes.view().data[0], from);
    splitter.enqueue(*queue, {from.handle, luma, stride}, {from.handle, chroma, stride}, layout,
                     to);
    queue->finish();

    Image expected(spec);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const std::uint8_t* pair = surface + chroma + y / 2 * stride + x / 2 * 2;
        expected.view().row(y)[x] = surface[luma + y * stride + x];
        expected.view().row(y / 2, 1)[x / 2] = pair[0];
        expected.view().row(y / 2, 2)[x / 2] = pair[1];
      }
    }
    EXPECT_TRUE(same_pixels(download(to, spec).view(), expected.view())) << to_string(spec);
  }
}

FOVEA_ON_TARGETS(Nv12Splitting, (std::vector<Target>{{"cuda", "cuda"}, {"opencl", "opencl"}}));

}  // namespace
}  // namespace fovea::test
