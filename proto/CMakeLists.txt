find_package(Protobuf REQUIRED)

file(GLOB definitions CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     fovea/v1/*.proto foxglove/*.proto)
add_library(fovea_proto STATIC ${definitions})
protobuf_generate(TARGET fovea_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(fovea_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(fovea_proto PRIVATE -w)
target_link_libraries(fovea_proto PUBLIC protobuf::libprotobuf)
