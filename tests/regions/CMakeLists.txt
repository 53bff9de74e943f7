fovea_add_test(regions SOURCES regions_test.cpp ../conformance/cases.cpp ../conformance/comparison.cpp
               LIBRARIES fovea_test_support fovea_opencv)
