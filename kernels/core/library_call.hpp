#pragma once

#include <any>
#include <string>

namespace fovea {

// Work that an operation leaves to a library, on the device's own queue and memory.
struct LibraryCall {
  std::string library;  // A folder in pipeline/libraries/.
  std::any settings;    // Of the type that the library takes, such as an FftShape.
};

}  // namespace fovea
