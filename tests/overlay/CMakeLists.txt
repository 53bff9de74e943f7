fovea_add_test(overlay SOURCES overlay_test.cpp LIBRARIES fovea_test_support)
