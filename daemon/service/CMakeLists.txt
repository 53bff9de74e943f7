file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_service STATIC ${sources})
target_link_libraries(fovea_service PUBLIC fovea_pipeline fovea_proto fovea_recording fovea_sources
                                    PRIVATE fovea_codecs fovea_messages spdlog::spdlog Threads::Threads)
