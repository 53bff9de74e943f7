#include "daemon/service/image_encoding.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/codecs/display.hpp"
#include "daemon/codecs/jpeg.hpp"
#include "daemon/messages/image_format.hpp"
#include "pipeline/host_stages.hpp"

namespace fovea {
namespace {

bool has_size(const ImageSpec& spec, const ImageTarget& target) {
  return spec.width == target.width && spec.height == target.height;
}

Image scale(const ConstImageView& pixels, const ImageTarget& target) {
  const ParamMap params{{"width", std::int64_t{target.width}},
                        {"height", std::int64_t{target.height}},
                        {"method", std::string("area")}};
  return apply_on_host(pixels, {{.type = "resize", .params = params}});
}

v1::Image describe(const CapturedImage& image, const ImageSpec& sent) {
  v1::Image message;
  message.set_stream(image.stream);
  message.set_stage(image.stage);
  message.set_frame_id(image.frame_id);
  message.set_capture_time_ns(image.capture_time_ns);
  message.set_revision(image.revision);
  message.set_format(to_message(sent.format));
  message.set_width(sent.width);
  message.set_height(sent.height);
  message.set_matrix(to_message(sent.matrix));
  message.set_range(to_message(sent.range));
  const ImageSpec& captured = image.pixels->layout.spec;
  const Transform transform =
      image.to_source *
      Transform::from_resized(sent.width, sent.height, captured.width, captured.height);
  message.mutable_transform()->Add(transform.m.begin(), transform.m.end());
  return message;
}

EncodedImage as_raw(v1::Image message, const std::shared_ptr<const PackedPixels>& pixels) {
  const ImageLayout& layout = pixels->layout;
  message.set_encoding(v1::ENCODING_RAW);
  for (int plane = 0; plane < info(layout.spec.format).planes; ++plane) {
    message.add_strides(static_cast<std::uint32_t>(layout.stride[plane]));
  }
  return {message.SerializeAsString(),
          {reinterpret_cast<const char*>(pixels->bytes.data()), layout.bytes},
          pixels};
}

// Makes what the JPEG encoder takes, and notes in `message` which values are black and white.
Image to_eight_bits(const ConstImageView& pixels, v1::Image& message) {
  if (info(pixels.spec.format).model != ColorModel::gray) {
    return apply_on_host(pixels, {{.type = "rgb"}});
  }
  const DisplayRange range = automatic_range(pixels);
  message.set_display_min(range.low);
  message.set_display_max(range.high);
  return display(pixels, range);
}

EncodedImage as_jpeg(v1::Image message, ConstImageView pixels, int quality) {
  Image converted;
  if (!JpegEncoder::accepts(pixels.spec)) {
    converted = to_eight_bits(pixels, message);
    pixels = converted.view();
  }
  thread_local JpegEncoder encoder;
  const auto jpeg = encoder.encode(pixels, quality);
  const auto data =
      std::make_shared<const std::string>(reinterpret_cast<const char*>(jpeg.data()), jpeg.size());
  message.set_encoding(v1::ENCODING_JPEG);
  return {message.SerializeAsString(), *data, data};
}

}  // namespace

ImageTarget ImageTarget::fit(const ImageSpec& image, const ImageForm& form) {
  const auto share = [](int limit, int side) {
    return limit > 0 ? static_cast<double>(limit) / side : 1.0;
  };
  const double factor =
      std::min({1.0, share(form.max_width, image.width), share(form.max_height, image.height)});
  const auto scaled = [&](int side) {
    return std::max(1, static_cast<int>(std::lround(side * factor)));
  };
  return {form.encoding, scaled(image.width), scaled(image.height),
          form.encoding == ImageEncoding::jpeg ? form.quality : 0};
}

bool ImageTarget::is_verbatim(const ImageSpec& image) const {
  return encoding == ImageEncoding::raw && has_size(image, *this);
}

EncodedImage encode_image(const CapturedImage& image, const ImageTarget& target) {
  ConstImageView pixels = image.pixels->view();
  if (target.is_verbatim(pixels.spec)) return as_raw(describe(image, pixels.spec), image.pixels);

  Image scaled;
  if (!has_size(pixels.spec, target)) {
    scaled = scale(pixels, target);
    pixels = scaled.view();
  }
  if (target.encoding == ImageEncoding::raw) {
    return as_raw(describe(image, pixels.spec), PixelPool().copy(pixels));
  }
  return as_jpeg(describe(image, pixels.spec), pixels, target.quality);
}

}  // namespace fovea
