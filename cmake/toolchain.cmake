# Compiler settings that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions stay on: they guard our own invariants and none is in an inner loop.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# Contraction is off so that a*b+c rounds alike on every back end. Kernels call fma explicitly.
# GCC 12 reports false -Wrestrict positives inside std::string.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

find_program(FOVEA_CCACHE ccache)
if(FOVEA_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${FOVEA_CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold FOVEA_HAS_MOLD)
if(FOVEA_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)

include(${CMAKE_CURRENT_LIST_DIR}/sanitize.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/unity.cmake)
