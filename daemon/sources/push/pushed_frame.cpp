#include "daemon/sources/push/pushed_frame.hpp"

#include <array>
#include <utility>

#include "base/error.hpp"
#include "daemon/formats/messages/field_cut.hpp"
#include "daemon/formats/messages/image_format.hpp"

namespace fovea {
namespace {

// Besides its data.
constexpr std::size_t kMaxImageFieldBytes = std::size_t{64} << 10;

int checked_side(std::string_view name, std::uint32_t pixels) {
  if (std::cmp_greater(pixels, kMaxImageSide)) {
    throw UsageError("{} is {}; allowed: 1 to {}", name, pixels, kMaxImageSide);
  }
  return static_cast<int>(pixels);
}

std::array<std::size_t, kMaxPlanes> checked_strides(const v1::Image& image, const ImageSpec& spec) {
  const int planes = info(spec.format).planes;
  if (!image.strides().empty() && image.strides_size() != planes) {
    throw UsageError("{} takes one stride for each of its planes ({}) or none, but has {}",
                     to_string(spec), planes, image.strides_size());
  }
  std::array<std::size_t, kMaxPlanes> strides{};
  for (int plane = 0; plane < planes; ++plane) {
    strides[plane] = image.strides().empty() ? spec.row_bytes(plane) : image.strides(plane);
    if (strides[plane] < spec.row_bytes(plane)) {
      throw UsageError("the stride of plane {} is {} bytes, but a row of {} takes {}", plane,
                       strides[plane], to_string(spec), spec.row_bytes(plane));
    }
  }
  return strides;
}

ConstImageView raw_pixels(const v1::Image& image, std::span<const std::byte> data) {
  const ImageSpec spec{from_message(image.format()), checked_side("width", image.width()),
                       checked_side("height", image.height())};
  check_size(spec);
  ConstImageView pixels{.spec = spec, .stride = checked_strides(image, spec)};
  if (info(spec.format).model == ColorModel::yuv) {
    pixels.spec.matrix = from_message(image.matrix());
    pixels.spec.range = from_message(image.range());
  }

  const int last = info(spec.format).planes - 1;
  std::array<std::size_t, kMaxPlanes + 1> offsets{};
  for (int plane = 0; plane <= last; ++plane) {
    offsets[plane + 1] = offsets[plane] + pixels.stride[plane] * spec.rows(plane);
  }
  // The padding of the very last row may be left out, as in a slice of a larger image.
  const std::size_t max_size = offsets[last + 1];
  const std::size_t min_size = max_size - (pixels.stride[last] - spec.row_bytes(last));
  if (data.size() < min_size || data.size() > max_size) {
    throw UsageError("{} with a stride of {} takes {} bytes, but the data has {}", to_string(spec),
                     pixels.stride[0], max_size, data.size());
  }
  for (int plane = 0; plane <= last; ++plane) pixels.data[plane] = data.data() + offsets[plane];
  return pixels;
}

}  // namespace

bool is_jpeg(v1::Encoding encoding) {
  if (v1::Encoding_IsValid(encoding)) return encoding == v1::ENCODING_JPEG;
  throw UsageError("unknown encoding {}. Allowed: ENCODING_RAW, ENCODING_JPEG",
                   static_cast<int>(encoding));
}

PushedFrame to_pushed_frame(const v1::Image& image, std::string_view data) {
  PushedFrame frame{.info = {.id = image.frame_id(), .capture_time_ns = image.capture_time_ns()}};
  const auto bytes = std::as_bytes(std::span(data));
  if (is_jpeg(image.encoding())) {
    frame.content = bytes;
  } else {
    frame.content = raw_pixels(image, bytes);
  }
  return frame;
}

PushedFrame parse_pushed_frame(std::string_view bytes) {
  const FieldCut cut = cut_out(bytes, v1::Image::kDataFieldNumber);
  const std::string_view data = cut.field.value_or("");
  v1::Image image;
  if (bytes.size() - data.size() > kMaxImageFieldBytes || !merge_fields(image, cut.before) ||
      !merge_fields(image, cut.after)) {
    throw UsageError("its {} bytes are not a fovea.v1.Image; send one with the frame as its data",
                     bytes.size());
  }
  return to_pushed_frame(image, data);
}

std::optional<ImageSpec> FrameSubmitter::submit(const PushedFrame& pushed, SourceOutput& output) {
  const auto* pixels = std::get_if<ConstImageView>(&pushed.content);
  const auto* jpeg = std::get_if<std::span<const std::byte>>(&pushed.content);
  const ImageSpec spec = pixels != nullptr ? pixels->spec : decoded_spec(*jpeg);
  Frame frame = output.acquire(spec);
  if (!frame) return std::nullopt;
  if (pixels != nullptr) {
    copy_pixels(*pixels, frame.pixels());
  } else {
    decoder_.decode(*jpeg, frame.pixels());
  }
  frame.info() = pushed.info;
  output.submit(std::move(frame));
  return spec;
}

// A small message must not be able to make the stream set up for a huge frame.
ImageSpec FrameSubmitter::decoded_spec(std::span<const std::byte> jpeg) {
  const ImageSpec spec = decoder_.read_spec(jpeg);
  if (spec.packed_bytes() > max_bytes_) {
    throw Error(
        "a JPEG of {}x{} decodes to {} MiB, but backlog_mib is {}; send a smaller one, or raise "
        "backlog_mib",
        spec.width, spec.height, (spec.packed_bytes() + kMebibyte - 1) / kMebibyte,
        max_bytes_ / kMebibyte);
  }
  return spec;
}

}  // namespace fovea
