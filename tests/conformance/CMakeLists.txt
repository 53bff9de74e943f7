fovea_add_test(conformance SOURCES cases.cpp comparison.cpp conformance_test.cpp
               LIBRARIES fovea_test_support)
set_source_files_properties(cases.cpp comparison.cpp PROPERTIES COMPILE_OPTIONS -O1)
