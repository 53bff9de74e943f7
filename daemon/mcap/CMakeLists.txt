pkg_check_modules(MCAP_CODECS REQUIRED IMPORTED_TARGET GLOBAL libzstd liblz4 libdeflate)

add_library(fovea_mcap STATIC chunk.cpp compression.cpp reader.cpp records.cpp writer.cpp)
target_link_libraries(fovea_mcap PUBLIC fovea_codecs PRIVATE PkgConfig::MCAP_CODECS)
