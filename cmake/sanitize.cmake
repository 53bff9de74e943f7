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
set(CMAKE_CXX_FLAGS_SANITIZE "-O0 -g1 -fno-omit-frame-pointer ${sanitizers}")

# Gives options to those of a target's files that match the patterns.
function(fovea_options_for target options)
  get_target_property(folder ${target} SOURCE_DIR)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  set(files)
  foreach(pattern IN LISTS ARGN)
    file(GLOB matches ${pattern})
    if(NOT matches)
      message(FATAL_ERROR "No file matches ${pattern}; correct it in cmake/sanitize.cmake")
    endif()
    list(APPEND files ${matches})
  endforeach()
  set_property(SOURCE ${files} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS ${options})
endfunction()

# Runs when every target has been defined. Instrumented code is slow to compile.
function(fovea_tune_sanitized_targets)
  set_target_properties(fovea-bench fovea-eval PROPERTIES EXCLUDE_FROM_ALL ON)

  # Only what loops over pixels is optimised.
  fovea_options_for(fovea_kernels -O1 */*_cpu.cpp */*_reference.cpp */exact_*.cpp */bundle_*.cpp)
  fovea_options_for(fovea_sources -O1 synthetic/eye.cpp synthetic/sensor.cpp synthetic/spots.cpp)
  # The kernels are one source for every SIMD target, so one target stands for all: AVX2 on x86.
  target_compile_definitions(fovea_kernels PRIVATE HWY_COMPILE_ONLY_STATIC)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_options(fovea_kernels PRIVATE -march=haswell -maes)
  endif()

  if(FOVEA_SANITIZE STREQUAL "address")
    # These double the kernels' code, and ASan sees any use of such a pointer.
    target_compile_options(fovea_kernels PRIVATE -fno-sanitize=null,object-size,pointer-overflow)
    foreach(part config formats http sinks sources)
      target_compile_options(fovea_${part} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
    fovea_options_for(fovea_kernels -fsanitize=fuzzer-no-link gaze/calibration.cpp gaze/targets.cpp
      onnx/model_metadata.cpp */*_state.cpp)
    fovea_options_for(fovea_pipeline -fsanitize=fuzzer-no-link libraries/onnx/model_file.cpp
      libraries/onnx/probabilities.cpp libraries/onnx/unfuse.cpp)
    # They parse nothing, and tracing each comparison would slow their pixel loops.
    fovea_options_for(fovea_sources -fno-sanitize=fuzzer-no-link synthetic/*.cpp)
  endif()
endfunction()
cmake_language(DEFER CALL fovea_tune_sanitized_targets)
