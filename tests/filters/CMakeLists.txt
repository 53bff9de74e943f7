fovea_add_test(filters SOURCES linear_filters_test.cpp radial_symmetry_test.cpp
               LIBRARIES fovea_test_support fovea_opencv)
