file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_control STATIC ${sources})
target_link_libraries(fovea_control PUBLIC fovea_config fovea_service
                                    PRIVATE fovea_messages fovea_sinks spdlog::spdlog)
