# The daemon links OpenCV's core, for its FFT and its file parser.
# OpenCV's own CMake package would need every one of
# its modules.
find_path(FOVEA_OPENCV_CORE_HEADERS opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(FOVEA_OPENCV_CORE opencv_core REQUIRED)

# fovea_opencv: core and imgproc, if that is installed too. Tests use them as a second oracle and
# the benchmark as a peer.
find_path(FOVEA_OPENCV_HEADERS opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(FOVEA_OPENCV_IMGPROC opencv_imgproc)

if(FOVEA_OPENCV_HEADERS AND FOVEA_OPENCV_IMGPROC)
  add_library(fovea_opencv INTERFACE)
  target_include_directories(fovea_opencv SYSTEM INTERFACE ${FOVEA_OPENCV_HEADERS})
  target_link_libraries(fovea_opencv INTERFACE ${FOVEA_OPENCV_CORE} ${FOVEA_OPENCV_IMGPROC})
endif()
