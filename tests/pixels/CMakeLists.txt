# OpenCV's own CMake package needs every one of its modules installed; these tests need two.
find_path(FOVEA_OPENCV_HEADERS opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(FOVEA_OPENCV_CORE opencv_core REQUIRED)
find_library(FOVEA_OPENCV_IMGPROC opencv_imgproc REQUIRED)

fovea_add_test(pixels SOURCES opencv_test.cpp known_values_test.cpp same_bytes_test.cpp
               LIBRARIES fovea_test_support ${FOVEA_OPENCV_CORE} ${FOVEA_OPENCV_IMGPROC})
target_include_directories(pixels_test SYSTEM PRIVATE ${FOVEA_OPENCV_HEADERS})
