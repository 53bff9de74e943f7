fovea_add_test(linking SOURCES linker_test.cpp LIBRARIES fovea_test_support)
