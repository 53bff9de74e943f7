# -DFOVEA_SANITIZE=address or thread, with Clang. scripts/sanitize and scripts/fuzz set it.

set(FOVEA_SANITIZE "" CACHE STRING "address (with UBSan and the fuzzers), thread, or empty")
if(NOT FOVEA_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "FOVEA_SANITIZE needs Clang; scripts/sanitize sets a folder up with it")
endif()

if(FOVEA_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined)
  # The library's own checks see an index past a view, which may still be inside its allocation.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(FOVEA_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "FOVEA_SANITIZE is '${FOVEA_SANITIZE}'; it must be address or thread")
endif()

# A build type of its own, so that no file gets the options that are meant for Release.
set(CMAKE_BUILD_TYPE Sanitize)
set(CMAKE_CXX_FLAGS_SANITIZE "-g1 -fno-omit-frame-pointer ${sanitizers}")

# Runs when every target has been defined.
function(fovea_tune_sanitized_targets)
  # Instrumented code is slow to optimise, so only what loops over pixels is.
  foreach(target fovea_kernels fovea_codecs fovea_sources)
    target_compile_options(${target} PRIVATE -O1)
  endforeach()
  set_target_properties(fovea-bench fovea-eval PROPERTIES EXCLUDE_FROM_ALL ON)

  # Code for vectors that this processor lacks could not be run.
  file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512 LIMIT_COUNT 1)
  if(NOT has_avx512)
    target_compile_definitions(fovea_kernels PRIVATE HWY_BROKEN_TARGETS=HWY_AVX3)
  endif()

  if(FOVEA_SANITIZE STREQUAL "address")
    foreach(part codecs config mcap messages recording results server sinks sources)
      target_compile_options(fovea_${part} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
    # They parse nothing, and tracing each comparison would slow their pixel loops.
    file(GLOB painters ${PROJECT_SOURCE_DIR}/daemon/sources/synthetic_*.cpp)
    set_property(SOURCE ${painters} TARGET_DIRECTORY fovea_sources
                 APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
  endif()
endfunction()
cmake_language(DEFER CALL fovea_tune_sanitized_targets)
