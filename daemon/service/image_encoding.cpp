#include "daemon/service/image_encoding.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/codecs/jpeg.hpp"
#include "daemon/messages/image_format.hpp"
#include "pipeline/host_stages.hpp"

namespace fovea {
namespace {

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
  const Transform transform =
      image.to_source *
      Transform::from_resized(sent.width, sent.height, image.spec.width, image.spec.height);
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

Jpeg compress(ConstImageView pixels, int quality) {
  Jpeg jpeg{pixels.spec};
  Image converted;
  if (!JpegEncoder::accepts(pixels.spec)) {
    if (info(pixels.spec.format).model == ColorModel::gray) jpeg.range = automatic_range(pixels);
    converted =
        jpeg.range ? display(pixels, *jpeg.range) : apply_on_host(pixels, {{.type = "rgb"}});
    pixels = converted.view();
  }
  thread_local JpegEncoder encoder;
  const auto bytes = encoder.encode(pixels, quality);
  jpeg.bytes.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return jpeg;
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

bool ImageTarget::has_size_of(const ImageSpec& image) const {
  return image.width == width && image.height == height;
}

StageSpec ImageTarget::scaling() const {
  return {"resize",
          {{"width", std::int64_t{width}},
           {"height", std::int64_t{height}},
           {"method", std::string("area")}}};
}

bool ImageTarget::is_verbatim(const ImageSpec& image) const {
  return encoding == ImageEncoding::raw && has_size_of(image);
}

EncodedImage as_message(const CapturedImage& image, Jpeg jpeg) {
  v1::Image message = describe(image, jpeg.made_from);
  message.set_encoding(v1::ENCODING_JPEG);
  if (jpeg.range) {
    message.set_display_min(jpeg.range->low);
    message.set_display_max(jpeg.range->high);
  }
  const auto data = std::make_shared<const std::string>(std::move(jpeg.bytes));
  return {message.SerializeAsString(), *data, data};
}

EncodedImage encode_image(const CapturedImage& image, const ImageTarget& target) {
  ConstImageView pixels = image.pixels->view();
  if (target.is_verbatim(pixels.spec)) return as_raw(describe(image, pixels.spec), image.pixels);

  Image scaled;
  if (!target.has_size_of(pixels.spec)) {
    scaled = apply_on_host(pixels, {target.scaling()});
    pixels = scaled.view();
  }
  if (target.encoding == ImageEncoding::raw) {
    return as_raw(describe(image, pixels.spec), PixelPool().copy(pixels));
  }
  return as_message(image, compress(pixels, target.quality));
}

}  // namespace fovea
