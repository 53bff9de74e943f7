// The onnx stage's operation: the preprocessor, the network and a decoder, one after the other.
#pragma once

#include <memory>

#include "kernels/onnx/decoder.hpp"
#include "kernels/onnx/network.hpp"
#include "kernels/onnx/preprocessor.hpp"

namespace fovea::onnx {

// The outputs of `run` are the decoder's tensors, in its order.
std::unique_ptr<Operation> make_network_operation(std::unique_ptr<Preprocessor> preprocessor,
                                                  NetworkRun run, std::unique_ptr<Decoder> decoder);

}  // namespace fovea::onnx
