fovea_add_test(warp SOURCES warp_test.cpp geometry_test.cpp
               LIBRARIES fovea_test_support fovea_opencv)
