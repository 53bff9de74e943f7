// Buffers as OpenCV's matrices, for the peers that call it.
#pragma once

#include <opencv2/core.hpp>

#include "bench/peer.hpp"

namespace fovea::bench {

// Chroma planes follow as further rows, which is right only where rows have no padding.
inline cv::Mat wrap(const Buffer& buffer, const ImageLayout& layout) {
  const ImageSpec& spec = layout.spec;
  const FormatInfo& format = info(spec.format);
  const int depth = format.sample_bytes == 4 ? CV_32F : format.sample_bytes == 2 ? CV_16U : CV_8U;
  const int rows = format.planes > 1 ? spec.height * 3 / 2 : spec.height;
  return {rows, spec.width, CV_MAKETYPE(depth, format.channels), buffer.host, layout.stride[0]};
}

// `job` has the layouts, and `work` takes the input and the output as matrices.
template <typename Job, typename Work>
Peer peer(std::string name, const Job& job, Work work) {
  return {std::move(name), [=](const Buffer& in, const Buffer& out) mutable {
            work(wrap(in, job.input), wrap(out, job.output));
          }};
}

}  // namespace fovea::bench
