pkg_check_modules(STILLS REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg libpng libtiff-4)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_codecs STATIC ${sources})
target_link_libraries(fovea_codecs PUBLIC fovea_kernels PRIVATE PkgConfig::STILLS)
