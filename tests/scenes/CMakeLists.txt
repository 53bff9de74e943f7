fovea_add_test(scenes SOURCES synthetic_test.cpp nbody_csv_test.cpp clocked_source_test.cpp
               LIBRARIES fovea_sources fovea_test_support)
# Apart, so that it can run on a GPU machine that has none of the daemon's dependencies.
fovea_add_test(nbody SOURCES nbody_test.cpp LIBRARIES fovea_test_support)
