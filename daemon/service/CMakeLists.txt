add_library(fovea_service STATIC audience.cpp device_preview.cpp image_encoder.cpp
                                 image_encoding.cpp pixel_pool.cpp preview_shelf.cpp
                                 served_stream.cpp service.cpp stream_monitor.cpp task_pool.cpp)
target_link_libraries(fovea_service PUBLIC fovea_pipeline fovea_proto fovea_sources
                                    PRIVATE fovea_codecs fovea_messages spdlog::spdlog Threads::Threads)
