file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fovea-bench ${sources})
find_package(CLI11 REQUIRED)
# It times nothing, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(fovea-bench PRIVATE fovea_pipeline fovea_sources CLI11::CLI11 spdlog::spdlog)

if(TARGET fovea_opencv)
  target_link_libraries(fovea-bench PRIVATE fovea_opencv)
  set_source_files_properties(opencv_peer.cpp PROPERTIES COMPILE_DEFINITIONS FOVEA_HAS_OPENCV)
endif()
