fovea_add_test(pupil SOURCES pupil_test.cpp seeds_test.cpp LIBRARIES fovea_test_support fovea_sources)
