file(GLOB sources CONFIGURE_DEPENDS *.cpp backends/*/*.cpp libraries/*/*.cpp)

# The OpenCL loader, the CUDA driver, NVRTC, cuFFT and ONNX Runtime are loaded at run time.
find_path(FOVEA_OPENCL_HEADERS CL/cl.h REQUIRED)
find_path(FOVEA_VKFFT_HEADERS vkFFT.h REQUIRED)

find_package(OpenSSL 3 REQUIRED)

add_library(fovea_pipeline STATIC ${sources})
fovea_registry(fovea_pipeline libraries/library_registry.cpp libraries/libraries.txt)
target_include_directories(fovea_pipeline SYSTEM PRIVATE ${FOVEA_OPENCL_HEADERS} ${FOVEA_VKFFT_HEADERS})
target_link_libraries(fovea_pipeline PUBLIC fovea_kernels
                                     PRIVATE spdlog::spdlog OpenSSL::Crypto Threads::Threads
                                             ${CMAKE_DL_LIBS})

# VkFFT is 30,000 lines that mostly write text, once for each plan. It needs no optimising.
set_source_files_properties(libraries/fft/vkfft.cpp PROPERTIES COMPILE_OPTIONS -O0)
