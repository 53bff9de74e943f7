#include "daemon/formats/preview/image_encoding.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/formats/image/jpeg.hpp"
#include "daemon/formats/messages/image_format.hpp"
#include "daemon/formats/messages/transform.hpp"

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
  set_transform(message, transform);
  message.set_space(image.space);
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

bool is_plain(const ImageSpec& image) {
  constexpr int kChannelsWithAlpha = 4;
  const FormatInfo& format = info(image.format);
  if (is_deep_color(image.format)) return false;
  if (format.model == ColorModel::bayer) return image.width % 2 == 0 && image.height % 2 == 0;
  if (image.format == PixelFormat::float32) return image.float_white == 1;
  return format.model != ColorModel::yuv && format.channels != kChannelsWithAlpha;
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
  const bool is_raw = form.encoding == ImageEncoding::plain && is_plain(image);
  return {is_raw ? ImageEncoding::raw : form.encoding, scaled(image.width), scaled(image.height),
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

EncodedImage without_pixels(const CapturedImage& image) {
  // An image without an owner stands for none at all.
  static const auto owner = std::make_shared<const char>();
  return {describe(image, image.spec).SerializeAsString(), {}, owner};
}

EncodedImage HostPreview::encode(const CapturedImage& image) {
  ConstImageView pixels = image.pixels->view();
  if (target_.is_verbatim(input_)) return as_raw(describe(image, input_), image.pixels);

  if (!target_.has_size_of(input_)) {
    if (!scaling_) scaling_.emplace(input_, std::vector{target_.scaling()});
    pixels = scaling_->apply(pixels).view();
  }
  if (target_.encoding == ImageEncoding::jpeg) return as_message(image, compress(pixels));
  if (target_.encoding == ImageEncoding::plain) pixels = make_plain(pixels);
  return as_raw(describe(image, pixels.spec), raw_pixels_.copy(pixels));
}

ConstImageView HostPreview::make_plain(const ConstImageView& pixels) {
  const ImageSpec& spec = pixels.spec;
  if (is_deep_color(spec.format)) {
    DisplayRange range;
    return to_8_bits(pixels, range);
  }
  if (spec.format != PixelFormat::float32) return to_rgb(pixels);
  if (!displayed_) displayed_.emplace(ImageSpec{spec.format, spec.width, spec.height});
  const ImageView scaled = displayed_->view();
  for (int y = 0; y < spec.height; ++y) {
    const float* row = pixels.row<float>(y);
    std::transform(row, row + spec.width, scaled.row<float>(y),
                   [white = spec.float_white](float value) { return value / white; });
  }
  return scaled;
}

ConstImageView HostPreview::to_8_bits(ConstImageView pixels, DisplayRange& range) {
  if (info(pixels.spec.format).model == ColorModel::bayer) pixels = to_rgb(pixels);
  if (!displayed_) displayed_.emplace(displayed_spec(pixels.spec));
  range = automatic_range(pixels);
  display(pixels, range, displayed_->view());
  return displayed_->view();
}

ConstImageView HostPreview::to_rgb(const ConstImageView& pixels) {
  if (!to_rgb_) to_rgb_.emplace(pixels.spec, std::vector<StageSpec>{{.type = "rgb"}});
  return to_rgb_->apply(pixels).view();
}

Jpeg HostPreview::compress(ConstImageView pixels) {
  const ImageSpec spec = pixels.spec;
  Jpeg jpeg{spec};
  if (info(spec.format).sample_bytes > 1) {
    pixels = to_8_bits(pixels, jpeg.range.emplace());
  } else if (!JpegEncoder::accepts(spec)) {
    pixels = to_rgb(pixels);
  }
  thread_local JpegEncoder encoder;
  const auto bytes = encoder.encode(pixels, target_.quality);
  jpeg.bytes.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return jpeg;
}

}  // namespace fovea
