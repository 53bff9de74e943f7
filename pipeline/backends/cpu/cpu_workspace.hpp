#pragma once

#include <vector>

#include "kernels/core/cpu_run.hpp"

namespace fovea {

// The scratch memory of one operation, for one set of workers.
class CpuWorkspace {
 public:
  CpuWorkspace(const CpuScratch& scratch, Workers& workers)
      : workers_(workers), shared_(scratch.shared_bytes) {
    per_worker_.reserve(workers.count());
    for (int i = 0; i < workers.count(); ++i) per_worker_.emplace_back(scratch.worker_bytes);
  }

  CpuRun run(const ConstImageView& input, const ImageView& output, Wanted wanted) const {
    return {input, output, wanted, workers_, shared_.data(), per_worker_.data()};
  }

 private:
  Workers& workers_;
  AlignedBytes shared_;
  std::vector<AlignedBytes> per_worker_;
};

}  // namespace fovea
