// Finding a file's frames by their numbers.
#pragma once

#include <cstdint>
#include <memory>

#include "daemon/sources/file/frame_reader.hpp"
#include "daemon/sources/file/reader_choice.hpp"

namespace fovea {

// Adds the reader's next frame, even a damaged one. Returns false at the end.
bool index_next_frame(FrameReader& reader, FrameIndex& index);

// A reader whose next frame is that one. Where a jump fails, it reads from the start instead.
// Throws Error.
std::unique_ptr<FrameReader> open_at_frame(OpenReader open, const ReaderOptions& options,
                                           const FrameIndex& index, std::uint64_t frame);

}  // namespace fovea
