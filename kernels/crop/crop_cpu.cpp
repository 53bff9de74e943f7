#include "kernels/core/row_streams.hpp"
#include "kernels/crop/crop.hpp"

#define FOVEA_SIMD_FILE "kernels/crop/crop_cpu.cpp"
#include "kernels/core/simd.hpp"

FOVEA_SIMD_BEGIN
namespace {

void copy_rows(const RowStreams streams, std::size_t bytes, std::size_t in_stride) {
  const hn::CappedTag<std::uint8_t, kRowAlignmentPixels> d;
  for (std::size_t x = 0; x < bytes; x += hn::Lanes(d)) {
#pragma GCC unroll 4
    for (const RowStream& row : streams) {
      // Straight ahead lie columns that are left out.
      prefetch(row.in + in_stride + x);
      prefetch(row.out + bytes + x);
      hn::Store(hn::LoadU(d, row.in + x), d, row.out + x);
    }
  }
}

}  // namespace
FOVEA_SIMD_END

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(copy_rows);

void crop_on_cpu(const CpuRun& run, int skipped_bytes, int skipped_rows) {
  ConstImageView kept = run.input;
  kept.data[0] = run.input.row<std::byte>(skipped_rows) + skipped_bytes;
  const std::size_t bytes = run.output.spec.row_bytes();
  for_each_row_streams(run.workers, kept, run.output, [&](const RowStreams& streams) {
    HWY_DYNAMIC_DISPATCH(copy_rows)(streams, bytes, kept.stride[0]);
  });
}

}  // namespace fovea
#endif
