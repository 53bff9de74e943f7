// For CPU kernels that do little but move bytes. One core draws more from memory when it walks
// through several distant places at once than through one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/core/cpu_run.hpp"
#include "kernels/core/prefetch.hpp"

namespace fovea {

// An input row, and the output row that is made from it.
struct RowStream {
  const std::uint8_t* in;
  std::uint8_t* out;

  // For a step that is about to read and write these bytes.
  [[gnu::always_inline]] void prefetch_step(std::size_t in_at, std::size_t in_bytes,
                                            std::size_t out_at, std::size_t out_bytes) const {
    constexpr std::size_t kAheadBytes = 768;
    prefetch(in + in_at + kAheadBytes, in_bytes);
    prefetch(out + out_at + kAheadBytes, out_bytes);
  }
};

using RowStreams = std::array<RowStream, 4>;

// Calls body(streams) with a row from each quarter of the images, until all rows have had a turn.
// Where the last quarter is short, a row comes twice in one call.
template <typename Body>
void for_each_row_streams(Workers& workers, const ConstImageView& in, const ImageView& out,
                          const Body& body) {
  constexpr int kStripRows = 4;
  const int height = out.spec.height;
  const int quarter = divide_up<int>(height, std::tuple_size_v<RowStreams>);
  workers.for_each_strip(quarter, kStripRows, [&](int first, int end, int /*worker*/) {
    for (int top = first; top < end; ++top) {
      RowStreams streams;
      int y = top;
      for (RowStream& stream : streams) {
        stream = {in.row(y), out.row(y)};
        if (y + quarter < height) y += quarter;
      }
      body(streams);
    }
  });
}

}  // namespace fovea
