// The libraries in libraries.txt. See cmake/registry.cmake.
#include <map>
#include <string>
#include <type_traits>

#include "pipeline/libraries/library.hpp"

namespace fovea {

#define FOVEA_ENTRY(name) std::remove_pointer_t<PrepareLibrary> prepare_##name;
#include "registry.inc"
#undef FOVEA_ENTRY

std::unique_ptr<LibraryRoutine> prepare_library_call(const LibraryCall& call, Device& device,
                                                     const LaneBuffers& buffers) {
  static const std::map<std::string, PrepareLibrary> libraries{
#define FOVEA_ENTRY(name) {#name, prepare_##name},
#include "registry.inc"
#undef FOVEA_ENTRY
  };
  return libraries.at(call.library)(call.settings, device, buffers);
}

}  // namespace fovea
