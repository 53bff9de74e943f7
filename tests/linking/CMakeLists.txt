fovea_add_test(linking SOURCES assignment_test.cpp linker_test.cpp merges_test.cpp
               LIBRARIES fovea_test_support)
