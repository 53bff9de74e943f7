find_package(OpenSSL 3 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT FOVEA_FFMPEG)
  list(FILTER sources EXCLUDE REGEX "/(rtsp_camera|live_decoder)\\.cpp$")
endif()
target_sources(fovea_sources PRIVATE ${sources})
target_link_libraries(fovea_sources PRIVATE OpenSSL::SSL)
