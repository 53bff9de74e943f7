file(GLOB targets CONFIGURE_DEPENDS *_targets.cpp)
add_library(fovea_fuzz_targets STATIC fuzz.cpp ${targets})
target_compile_options(fovea_fuzz_targets PRIVATE -O0)
target_link_libraries(fovea_fuzz_targets
  PUBLIC fovea_kernels
  PRIVATE fovea_config fovea_sinks fovea_http PkgConfig::STILLS spdlog::spdlog)
if(FOVEA_FFMPEG)
  target_compile_definitions(fovea_fuzz_targets PRIVATE FOVEA_FFMPEG)
  target_link_libraries(fovea_fuzz_targets PRIVATE fovea_formats)
endif()

fovea_add_test(fuzz SOURCES fuzz_test.cpp findings_test.cpp
               LIBRARIES fovea_fuzz_targets fovea_config fovea_sinks PkgConfig::STILLS
                         fovea_test_support)

if(FOVEA_SANITIZE STREQUAL "address")
  add_executable(fovea-fuzz libfuzzer_main.cpp)
  target_link_libraries(fovea-fuzz PRIVATE fovea_fuzz_targets)
  target_link_options(fovea-fuzz PRIVATE -fsanitize=fuzzer)
endif()
