pkg_check_modules(STILLS REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg libpng libtiff-4>=4.5)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fovea_codecs STATIC ${sources})
target_link_libraries(fovea_codecs PUBLIC fovea_kernels PRIVATE PkgConfig::STILLS)

# Link fovea_ffmpeg to use the ffmpeg/ folder. It exists only in builds with FFmpeg.
if(FOVEA_FFMPEG)
  pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET GLOBAL
                    libavformat libavcodec libavutil libswscale)
  add_library(fovea_ffmpeg STATIC ffmpeg/handles.cpp)
  target_link_libraries(fovea_ffmpeg PUBLIC fovea_kernels PkgConfig::FFMPEG PRIVATE spdlog::spdlog)
endif()
