#include "daemon/formats/video/decoder_choice.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/error.hpp"
#include "pipeline/device_set.hpp"

namespace fovea {

ParamSpec DecoderChoice::param() {
  return ParamSpec::choice("decoder", {"auto", "cpu", "nvdec"},
                           "The video decoder; auto prefers NVDEC on the CUDA back end.");
}

DecoderChoice::DecoderChoice(Decoder asked, std::shared_ptr<Device> device, std::string source)
    : asked_(asked), source_(std::move(source)) {
  const bool is_cuda = device && info(*device).backend == "cuda";
  if (asked == Decoder::nvdec && !is_cuda) {
    throw UsageError(
        "'{}': decoder 'nvdec' needs the cuda back end, not {}; choose that, or decoder 'auto'",
        source_, device ? info(*device).id() : "the host");
  }
  if (is_cuda && asked != Decoder::cpu) device_ = std::move(device);
}

DecoderChoice DecoderChoice::without_log(std::shared_ptr<Device> device) {
  DecoderChoice choice(Decoder::automatic, std::move(device), {});
  choice.logged_use_ = choice.logged_refusal_ = true;
  return choice;
}

void DecoderChoice::note_nvdec_works() {
  if (!std::exchange(logged_use_, true)) spdlog::info("'{}' is decoded by NVDEC", source_);
}

void DecoderChoice::note_nvdec_refuses(std::string_view reason) {
  if (asked_ == Decoder::nvdec) {
    throw Error("NVDEC cannot decode '{}': {}; set decoder to 'auto' or 'cpu'", source_, reason);
  }
  if (std::exchange(logged_refusal_, true)) return;
  spdlog::info("'{}' is decoded on the CPU, because NVDEC cannot: {}", source_, reason);
}

}  // namespace fovea
