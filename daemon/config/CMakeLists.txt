pkg_check_modules(TOML REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus)

add_library(fovea_config STATIC config.cpp config_text.cpp listen_address.cpp problems.cpp
                                record_table.cpp
                                stage_list.cpp stage_text.cpp stream_table.cpp toml_node.cpp)
target_link_libraries(fovea_config PUBLIC fovea_recording fovea_sources PRIVATE fovea_messages PkgConfig::TOML)
