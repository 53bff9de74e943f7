#include "daemon/formats/video/decoder_choice.hpp"
#include "daemon/sources/network/camera_url.hpp"
#include "daemon/sources/network/network_camera.hpp"

namespace fovea {
namespace {

#ifdef FOVEA_FFMPEG
constexpr bool kHasFfmpeg = true;
#else
constexpr bool kHasFfmpeg = false;
#endif

// A camera that returns from silence is noticed after this long, and then needs a key frame.
constexpr double kDefaultTimeoutS = 2.5;
constexpr std::size_t kFingerprintDigits = 64;

void check_camera(const SourceRequest& request) {
  const Url url = parse_camera_url(request.name);
  const Params& params = request.params;
  const bool is_pinned = !params.text("certificate_sha256").empty();
  if (is_pinned && !url.uses_tls()) {
    throw SettingError("certificate_sha256",
                       fmt::format("'certificate_sha256' needs TLS; write {}s://", url.scheme));
  }
  const std::string digits = network::pinned_fingerprint(params);
  if (is_pinned && (digits.size() != kFingerprintDigits ||
                    digits.find_first_not_of("0123456789abcdef") != std::string::npos)) {
    throw SettingError("certificate_sha256", "'certificate_sha256' must be 64 hexadecimal digits");
  }
  if (url.scheme.starts_with("http")) return;
  if (!kHasFfmpeg) {
    throw UsageError(
        "this build has no FFmpeg to decode RTSP video; use the camera's MJPEG stream, or build "
        "with -DFOVEA_FFMPEG=ON");
  }
  if (url.uses_tls() && params.text("transport") == "udp") {
    throw SettingError("transport",
                       "rtsps:// needs transport 'tcp', since UDP would not be encrypted");
  }
}

std::unique_ptr<Source> open_camera(const SourceRequest& request) {
  const Url url = parse_camera_url(request.name);
  if constexpr (kHasFfmpeg) {
    if (url.scheme.starts_with("rtsp")) return network::open_rtsp_camera(request, url);
  }
  return network::open_mjpeg_camera(request, url);
}

std::vector<ParamSpec> mjpeg_params() {
  return {
      ParamSpec::number("timeout_s", kDefaultTimeoutS, 0.1, 3600,
                        "How long the camera may be silent before a new connection is tried."),
      ParamSpec::number("max_megapixels", 64, 0.01, 268, "The largest picture that is decoded."),
      ParamSpec::text(
          "certificate_sha256", "",
          "The fingerprint of the only TLS certificate to trust; by default the system decides.")};
}

std::vector<ParamSpec> rtsp_params() {
  std::vector<ParamSpec> params = mjpeg_params();
  params.insert(params.begin(), ParamSpec::choice("transport", {"tcp", "udp"},
                                                  "The protocol that carries the video."));
  params.push_back(DecoderChoice::param());
  params.push_back(
      ParamSpec::integer("decoder_threads", 1, 1, 16,
                         "The CPU decoder's threads. Each extra one adds a frame of delay."));
  return params;
}

std::vector<Resource> camera_resources(const SourceSpec& /*spec*/, const std::string& address) {
  const std::string origin = parse_camera_url(address).origin();
  return {{Resource::Kind::address, origin, origin}};
}

SourceKind camera_kind(SourceType type) {
  return {.type = std::move(type),
          .form = UriForm::address,
          .open = open_camera,
          .check = check_camera,
          .resources = camera_resources};
}

}  // namespace

std::vector<SourceKind> network_sources() {
  return {camera_kind({"rtsp:", "An RTSP camera with H.264 or H.265; parameters follow a '#'.",
                       rtsp_params()}),
          camera_kind({"rtsps:", "An RTSP camera over TLS.", rtsp_params()}),
          camera_kind({"http:", "An MJPEG camera; parameters follow a '#'.", mjpeg_params()}),
          camera_kind({"https:", "An MJPEG camera over TLS.", mjpeg_params()})};
}

}  // namespace fovea
