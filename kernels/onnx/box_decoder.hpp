// The decoders of detectors. Their table has a row for each box, with the best first.
#pragma once

#include "kernels/onnx/decoder.hpp"

namespace fovea::onnx {

DecoderType yolo_decoder();
DecoderType yolox_decoder();

}  // namespace fovea::onnx
