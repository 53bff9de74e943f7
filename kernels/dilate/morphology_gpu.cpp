#include <array>
#include <string>

#include "kernels/dilate/morphology.hpp"

namespace fovea {
namespace {

// small_elements.cl has a kernel for each. The ellipse of 3 is the cross.
struct SmallElement {
  const char* entry;
  ElementShape shape;
  int size;
};
constexpr std::array<SmallElement, 4> kSmallElements{{{"rect_3", ElementShape::rect, 3},
                                                      {"cross_3", ElementShape::cross, 3},
                                                      {"rect_5", ElementShape::rect, 5},
                                                      {"ellipse_5", ElementShape::ellipse, 5}}};
constexpr std::array<int, 2> kSmallThreads{32, 4};
constexpr int kSmallThreadBytes = 16;
constexpr int kSmallRows = 4;
constexpr int kSmallResidentGroups = 4;

constexpr int kBandThreads = 256;
constexpr int kGpuBandRows = 8;
constexpr int kBandResidentGroups = 4;
// Keeps a tile's results on the 32-byte sectors that memory is written in.
constexpr int kHaloAlignmentBytes = 16;

// morphology.cl declares the same.
struct MorphologyShape {
  int row_bytes;
  int height;
  int in_stride;
  int out_stride;
  int border;
  std::uint32_t reversal;
  ElementBox bounds;
};

MorphologyShape shape_of(const Morphology& morphology, const GpuTarget& target) {
  constexpr std::uint32_t kSignBit = 1U << 31;
  const ImageSpec& spec = target.input.spec;
  const std::uint32_t reversal = spec.format == PixelFormat::float32 ? kSignBit : ~0U;
  return {static_cast<int>(spec.row_bytes()),
          spec.height,
          static_cast<int>(target.input.stride[0]),
          static_cast<int>(target.output.stride[0]),
          static_cast<int>(morphology.border),
          morphology.keep == Keep::largest ? 0 : reversal,
          bounds_of(morphology.element)};
}

// Both stages and every element are in one program, so that no change of them compiles anything.
GpuProgram morphology_program(const FormatInfo& format) {
  return {{"gpu/border.cl", "gpu/units.cl", "dilate/morphology.cl", "dilate/small_elements.cl",
           "dilate/any_element.cl"},
          {{"SAMPLE_BYTES", std::to_string(format.sample_bytes)},
           {"CHANNELS", std::to_string(format.channels)},
           {"SMALL_THREADS_X", std::to_string(kSmallThreads[0])},
           {"SMALL_THREADS_Y", std::to_string(kSmallThreads[1])},
           {"SMALL_ROWS", std::to_string(kSmallRows)},
           {"SMALL_GROUPS", std::to_string(kSmallResidentGroups)},
           {"BAND_THREADS", std::to_string(kBandThreads)},
           {"BAND_ROWS", std::to_string(kGpuBandRows)},
           {"BAND_GROUPS", std::to_string(kBandResidentGroups)}}};
}

GpuLaunch morphology_launch(const Morphology& morphology, const GpuTarget& target, BufferId in,
                            BufferId out, GpuRecipe& recipe) {
  const FormatInfo& format = info(target.input.spec.format);
  const MorphologyShape shape = shape_of(morphology, target);
  const Element& element = morphology.element;
  for (const SmallElement& small : kSmallElements) {
    if (element != make_element(small.shape, small.size, small.size)) continue;
    return {morphology_program(format),
            small.entry,
            {divide_up(shape.row_bytes, kSmallThreadBytes * kSmallThreads[0]),
             divide_up(shape.height, kSmallRows * kSmallThreads[1]), 1},
            kSmallThreads,
            {in, out, shape}};
  }

  const int halo =
      round_up(shape.bounds.left * format.channels * format.sample_bytes, kHaloAlignmentBytes);
  return {morphology_program(format),
          "any_element",
          {divide_up(shape.row_bytes, 4 * kBandThreads - 2 * halo),
           divide_up(shape.height, kGpuBandRows), 1},
          {kBandThreads, 1},
          {in, out, shape, halo, element.front(), recipe.add_filled(element),
           static_cast<int>(element.size())}};
}

// A grey image has only one channel, whatever `channel` is.
GpuLaunch copy_channel(int channel, BufferId in, const ImageLayout& from, BufferId out,
                       const ImageLayout& to) {
  constexpr std::array<int, 2> kCopyThreads{32, 8};
  const ImageSpec& spec = from.spec;
  const int in_step = info(spec.format).channels;
  const int out_step = info(to.spec.format).channels;
  return {
      {{"dilate/channels.cl"}, {{"SAMPLE_BYTES", std::to_string(info(spec.format).sample_bytes)}}},
      "copy_channel",
      {divide_up(spec.width, kCopyThreads[0]), divide_up(spec.height, kCopyThreads[1]), 1},
      kCopyThreads,
      {in, static_cast<int>(from.stride[0]), in_step, channel % in_step, out,
       static_cast<int>(to.stride[0]), out_step, channel % out_step, spec.width, spec.height}};
}

// The kernels hold pixels of up to four bytes, so deep colour goes through them a channel at a
// time.
GpuRecipe recipe_by_channels(const Morphology& morphology, const GpuTarget& target) {
  const ImageSpec& spec = target.input.spec;
  const ImageLayout gray = ImageLayout::padded(spec.with_format(gray_format_for(spec.format)));
  GpuRecipe recipe;
  const BufferId before = recipe.add_scratch(gray.bytes);
  const BufferId after = recipe.add_scratch(gray.bytes);
  const GpuLaunch filter = morphology_launch(morphology, {gray, gray}, before, after, recipe);
  std::vector<GpuLaunch>& pass = recipe.passes.emplace_back();
  for (int channel = 0; channel < info(spec.format).channels; ++channel) {
    pass.push_back(copy_channel(channel, kInputImage, target.input, before, gray));
    pass.push_back(filter);
    pass.push_back(copy_channel(channel, after, gray, kOutputImage, target.output));
  }
  return recipe;
}

}  // namespace

GpuRecipe morphology_recipe(const Morphology& morphology, const GpuTarget& target) {
  if (is_deep_color(target.input.spec.format)) return recipe_by_channels(morphology, target);
  GpuRecipe recipe;
  const GpuLaunch launch = morphology_launch(morphology, target, kInputImage, kOutputImage, recipe);
  recipe.passes = {{launch}};
  return recipe;
}

}  // namespace fovea
