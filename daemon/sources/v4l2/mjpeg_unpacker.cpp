#include <turbojpeg.h>

#include <algorithm>

#include "daemon/codecs/jpeg.hpp"
#include "daemon/sources/v4l2/unpacker.hpp"

namespace fovea::v4l2 {
namespace {

// Cameras may pad the buffer after it.
bool has_end_marker(std::span<const std::byte> jpeg) {
  constexpr std::array kBackwards{std::byte{0xd9}, std::byte{0xff}};
  return std::search(jpeg.rbegin(), jpeg.rend(), kBackwards.begin(), kBackwards.end()) !=
         jpeg.rend();
}

// Many webcams leave spare bytes before the markers of every frame. JpegDecoder::decode() calls
// that damage, as it is in a file.
class MjpegUnpacker final : public Unpacker {
 public:
  explicit MjpegUnpacker(const ImageSpec& agreed) : agreed_(agreed), handle_(tjInitDecompress()) {
    if (!handle_) throw Error("cannot start the JPEG decoder: {}", tjGetErrorStr2(nullptr));
  }

  ImageSpec inspect(const Planes& planes) override {
    const ImageSpec spec = headers_.read_spec(planes[0]);
    // A damaged header must not make the stream build a new plan.
    if (spec.width != agreed_.width || spec.height != agreed_.height) {
      throw Error("the JPEG is {}x{}, not {}x{}", spec.width, spec.height, agreed_.width,
                  agreed_.height);
    }
    if (!has_end_marker(planes[0])) throw Error("the JPEG is incomplete");
    return spec;
  }

  void unpack(const Planes& planes, const ImageView& to) override {
    const TJPF format = to.spec.format == PixelFormat::gray8 ? TJPF_GRAY : TJPF_RGB;
    if (tjDecompress2(handle_.get(), reinterpret_cast<const unsigned char*>(planes[0].data()),
                      planes[0].size(), to.row(0), to.spec.width, static_cast<int>(to.stride[0]),
                      to.spec.height, format, TJFLAG_LIMITSCANS) == 0) {
      return;
    }
    const std::string_view problem = tjGetErrorStr2(handle_.get());
    if (tjGetErrorCode(handle_.get()) != TJERR_WARNING ||
        problem.find("extraneous bytes") == std::string_view::npos) {
      throw Error("damaged JPEG: {}", problem);
    }
  }

 private:
  const ImageSpec agreed_;
  JpegDecoder headers_;
  std::unique_ptr<void, JpegHandleCloser> handle_;
};

}  // namespace

std::unique_ptr<Unpacker> make_mjpeg_unpacker(const AgreedMode& mode) {
  return std::make_unique<MjpegUnpacker>(mode.spec);
}

}  // namespace fovea::v4l2
