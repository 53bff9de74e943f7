add_executable(fovea-bench cuda_graph.cpp kernel_bench.cpp kernel_cases.cpp latency_bench.cpp
                           main.cpp nbody_bench.cpp npp_peer.cpp opencv_peer.cpp report.cpp timing.cpp)
find_package(CLI11 REQUIRED)
target_link_libraries(fovea-bench PRIVATE fovea_pipeline fovea_sources CLI11::CLI11)

if(TARGET fovea_opencv)
  target_link_libraries(fovea-bench PRIVATE fovea_opencv)
  set_source_files_properties(opencv_peer.cpp PROPERTIES COMPILE_DEFINITIONS FOVEA_HAS_OPENCV)
endif()
