add_library(fovea_pipeline INTERFACE)
target_link_libraries(fovea_pipeline INTERFACE fovea_kernels spdlog::spdlog)
