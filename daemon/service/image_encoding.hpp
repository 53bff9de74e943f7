// From a stage's pixels to the image that a client asked for.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "daemon/codecs/display.hpp"
#include "daemon/service/pixel_pool.hpp"
#include "daemon/service/subscriber.hpp"
#include "kernels/core/geometry.hpp"
#include "pipeline/stage_spec.hpp"

namespace fovea {

// One output of one frame, copied out of the stream.
struct CapturedImage {
  std::string stream;
  std::string stage;
  std::uint64_t frame_id = 0;
  std::int64_t capture_time_ns = 0;
  std::uint64_t revision = 0;
  Transform to_source;
  ImageSpec spec;
  std::shared_ptr<const PackedPixels> pixels;  // Null if they are on a device.
};

// What an ImageForm comes to for an image of a known size. Equal targets give equal bytes.
struct ImageTarget {
  ImageEncoding encoding = ImageEncoding::raw;
  int width = 0;
  int height = 0;
  int quality = 0;

  static ImageTarget fit(const ImageSpec& image, const ImageForm& form);
  bool has_size_of(const ImageSpec& image) const;
  // The stage that brings an image to this size.
  StageSpec scaling() const;
  // Whether the captured pixels can be sent as they are.
  bool is_verbatim(const ImageSpec& image) const;

  auto operator<=>(const ImageTarget&) const = default;
};

struct Jpeg {
  ImageSpec made_from;
  std::string bytes;
  std::optional<DisplayRange> range;  // For 16-bit and float pixels.
};

EncodedImage as_message(const CapturedImage& image, Jpeg jpeg);

// Scales and compresses on the calling thread. A verbatim target touches no pixel. Throws Error.
EncodedImage encode_image(const CapturedImage& image, const ImageTarget& target);

}  // namespace fovea
