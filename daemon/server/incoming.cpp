#include "daemon/server/incoming.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "daemon/messages/image_format.hpp"
#include "daemon/server/wire_format.hpp"
#include "kernels/core/error.hpp"

namespace fovea {
namespace {

using google::protobuf::io::CodedInputStream;

// A message's bytes around the contents of one of its fields.
struct Cut {
  std::string_view before;
  std::optional<std::string_view> field;
  std::string_view after;
};

CodedInputStream reader_of(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// How many bytes of the field are still ahead once any varint is read; none if it is damaged.
std::optional<int> remaining_bytes(CodedInputStream& reader, WireType type) {
  std::uint64_t varint = 0;
  int size = 0;
  switch (type) {
    case WireType::varint:
      return reader.ReadVarint64(&varint) ? std::optional(0) : std::nullopt;
    case WireType::fixed64:
      return sizeof(std::uint64_t);
    case WireType::fixed32:
      return sizeof(std::uint32_t);
    case WireType::sized:
      return reader.ReadVarintSizeAsInt(&size) ? std::optional(size) : std::nullopt;
  }
  return std::nullopt;
}

// Cuts at the field's last occurrence, which is the one that counts. Damage ends the search, and is
// left for the real parser to find.
Cut cut_out(std::string_view bytes, int field) {
  Cut cut{.before = bytes};
  CodedInputStream reader = reader_of(bytes);
  while (true) {
    const int start = reader.CurrentPosition();
    const std::uint32_t tag = reader.ReadTag();
    const auto size = tag != 0 ? remaining_bytes(reader, wire_type(tag)) : std::nullopt;
    if (!size || !reader.Skip(*size)) return cut;
    if (tag != wire_tag(field, WireType::sized)) continue;
    const int end = reader.CurrentPosition();
    cut = {bytes.substr(0, start), bytes.substr(end - *size, *size), bytes.substr(end)};
  }
}

bool merge(google::protobuf::MessageLite& message, std::string_view bytes) {
  CodedInputStream reader = reader_of(bytes);
  return message.MergeFromCodedStream(&reader) && reader.ConsumedEntireMessage();
}

int clamped_to_int(std::uint32_t value) {
  return static_cast<int>(std::min<std::uint32_t>(value, std::numeric_limits<int>::max()));
}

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
  const std::size_t most = offsets[last + 1];
  const std::size_t least = most - (pixels.stride[last] - spec.row_bytes(last));
  if (data.size() < least || data.size() > most) {
    throw UsageError("{} with a stride of {} takes {} bytes, but the data has {}", to_string(spec),
                     pixels.stride[0], most, data.size());
  }
  for (int plane = 0; plane <= last; ++plane) pixels.data[plane] = data.data() + offsets[plane];
  return pixels;
}

ImageEncoding checked_encoding(v1::Encoding encoding) {
  if (encoding == v1::ENCODING_RAW) return ImageEncoding::raw;
  if (encoding == v1::ENCODING_JPEG) return ImageEncoding::jpeg;
  throw UsageError("unknown encoding {}. Allowed: ENCODING_RAW, ENCODING_JPEG",
                   static_cast<int>(encoding));
}

}  // namespace

Incoming parse_incoming(std::string_view bytes) {
  const Cut outer = cut_out(bytes, v1::ClientMessage::kPushFieldNumber);
  const Cut image = cut_out(outer.field.value_or(""), v1::Image::kDataFieldNumber);
  Incoming incoming{.pushed_data = image.field.value_or("")};
  if (bytes.size() - incoming.pushed_data.size() > kMaxRequestBytes) {
    throw UsageError(
        "a message of {} bytes is damaged or too large: the limit is {}, besides a pushed frame's "
        "data",
        bytes.size(), kMaxRequestBytes);
  }

  v1::ClientMessage& message = incoming.message;
  const bool is_whole = merge(message, outer.before) &&
                        (!outer.field || (merge(*message.mutable_push(), image.before) &&
                                          merge(*message.mutable_push(), image.after))) &&
                        merge(message, outer.after);
  if (!is_whole) {
    throw UsageError("a message of {} bytes is damaged: it is not a fovea.v1.ClientMessage",
                     bytes.size());
  }
  return incoming;
}

std::uint32_t leading_request_id(std::string_view start) {
  CodedInputStream reader = reader_of(start);
  std::uint32_t id = 0;
  const bool is_there =
      reader.ReadTag() == wire_tag(v1::ClientMessage::kRequestIdFieldNumber, WireType::varint) &&
      reader.ReadVarint32(&id);
  return is_there ? id : 0;
}

PushedFrame to_pushed_frame(const v1::Image& image, std::string_view data) {
  PushedFrame frame{.info = {.id = image.frame_id(), .capture_time_ns = image.capture_time_ns()}};
  const auto bytes = std::as_bytes(std::span(data));
  if (checked_encoding(image.encoding()) == ImageEncoding::jpeg) {
    frame.content = bytes;
  } else {
    frame.content = raw_pixels(image, bytes);
  }
  return frame;
}

ImageRequest to_image_request(const v1::SubscribeImages& request) {
  if (request.quality() > ImageForm::kMaxQuality) {
    throw UsageError("quality is {}; allowed: 1 to {}", request.quality(), ImageForm::kMaxQuality);
  }
  ImageForm form{checked_encoding(request.encoding()), clamped_to_int(request.max_width()),
                 clamped_to_int(request.max_height())};
  if (request.quality() != 0) form.quality = static_cast<int>(request.quality());
  return {request.stage(), form, checked_rate(request.max_rate()), request.with_result(),
          request.own_frames()};
}

double checked_rate(double max_rate) {
  if (!std::isfinite(max_rate) || max_rate < 0) {
    throw UsageError("max_rate is {}; allowed: a number above 0, or 0 for no limit", max_rate);
  }
  return max_rate;
}

}  // namespace fovea
