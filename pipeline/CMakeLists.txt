file(GLOB sources CONFIGURE_DEPENDS *.cpp backends/*/*.cpp)

# The OpenCL loader, the CUDA driver and NVRTC are loaded at run time, so none is linked.
find_path(FOVEA_OPENCL_HEADERS CL/cl.h REQUIRED)

add_library(fovea_pipeline STATIC ${sources})
target_include_directories(fovea_pipeline SYSTEM PRIVATE ${FOVEA_OPENCL_HEADERS})
target_link_libraries(fovea_pipeline PUBLIC fovea_kernels
                                     PRIVATE spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
