#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace fovea::network {

// Undoes HTTP's chunked encoding as the bytes arrive, however they are cut.
class ChunkedBody {
 public:
  // Takes some of `bytes` off, and returns the content among them, which may be none. Throws Error.
  std::string_view take(std::string_view& bytes);
  bool has_ended() const { return has_ended_; }

 private:
  std::string size_line_;
  std::size_t chunk_left_ = 0;
  bool has_ended_ = false;
};

}  // namespace fovea::network
