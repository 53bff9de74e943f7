fovea_add_test(derived SOURCES calc_test.cpp gaze_test.cpp trigger_test.cpp value_address_test.cpp
               LIBRARIES fovea_pipeline)
