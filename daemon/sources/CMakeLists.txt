file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_sources STATIC ${sources})
target_link_libraries(fovea_sources PUBLIC fovea_pipeline PRIVATE fovea_codecs Threads::Threads)
