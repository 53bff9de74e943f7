# fovea_opencv: OpenCV's core and imgproc, if they are installed. Tests use them as a second oracle
# and the benchmark as a peer; the daemon does not link them. OpenCV's own CMake package would need
# every one of its modules.
find_path(FOVEA_OPENCV_HEADERS opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(FOVEA_OPENCV_CORE opencv_core)
find_library(FOVEA_OPENCV_IMGPROC opencv_imgproc)

if(FOVEA_OPENCV_HEADERS AND FOVEA_OPENCV_CORE AND FOVEA_OPENCV_IMGPROC)
  add_library(fovea_opencv INTERFACE)
  target_include_directories(fovea_opencv SYSTEM INTERFACE ${FOVEA_OPENCV_HEADERS})
  target_link_libraries(fovea_opencv INTERFACE ${FOVEA_OPENCV_CORE} ${FOVEA_OPENCV_IMGPROC})
endif()
