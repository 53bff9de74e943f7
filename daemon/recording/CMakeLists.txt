pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_recording STATIC ${sources})
set_source_files_properties(format.cpp PROPERTIES
  COMPILE_DEFINITIONS FOVEA_VERSION="${PROJECT_VERSION}")
target_link_libraries(fovea_recording PUBLIC fovea_mcap fovea_messages
                                      PRIVATE PkgConfig::XXHASH spdlog::spdlog Threads::Threads)
