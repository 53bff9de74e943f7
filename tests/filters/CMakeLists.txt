find_path(FOVEA_OPENCV_HEADERS opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(FOVEA_OPENCV_CORE opencv_core REQUIRED)
find_library(FOVEA_OPENCV_IMGPROC opencv_imgproc REQUIRED)

fovea_add_test(filters SOURCES linear_filters_test.cpp radial_symmetry_test.cpp
               LIBRARIES fovea_test_support ${FOVEA_OPENCV_CORE} ${FOVEA_OPENCV_IMGPROC})
target_include_directories(filters_test SYSTEM PRIVATE ${FOVEA_OPENCV_HEADERS})
