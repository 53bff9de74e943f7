cmake_minimum_required(VERSION 3.25)
project(fovea VERSION 0.1.0 LANGUAGES C CXX ASM)

option(FOVEA_FFMPEG "Read and write video files through FFmpeg" ON)
option(FOVEA_TESTS "Build the tests" ON)

include(cmake/toolchain.cmake)
include(cmake/embed.cmake)

find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_subdirectory(kernels)
add_subdirectory(pipeline)
add_subdirectory(proto)
add_subdirectory(web)
add_subdirectory(daemon)
add_subdirectory(systemd)
if(FOVEA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
