fovea_add_test(spots SOURCES spots_test.cpp LIBRARIES fovea_test_support)
