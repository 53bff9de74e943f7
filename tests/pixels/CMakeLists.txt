fovea_add_test(pixels SOURCES opencv_test.cpp known_values_test.cpp same_bytes_test.cpp
               LIBRARIES fovea_test_support fovea_opencv)
