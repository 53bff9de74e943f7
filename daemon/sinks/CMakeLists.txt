file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_sinks STATIC ${sources})
target_link_libraries(fovea_sinks PUBLIC fovea_kernels PRIVATE fovea_codecs fovea_pipeline)

if(FOVEA_FFMPEG)
  target_sources(fovea_sinks PRIVATE ffmpeg/mp4_writer.cpp)
  target_compile_definitions(fovea_sinks PRIVATE FOVEA_FFMPEG)
  target_link_libraries(fovea_sinks PRIVATE fovea_ffmpeg)
endif()
