fovea_add_test(pupil SOURCES look_test.cpp pupil_test.cpp LIBRARIES fovea_test_support fovea_sources)
fovea_add_test(pupil_networks SOURCES networks_test.cpp networks_reference.cpp
  LIBRARIES fovea_test_support)
# It makes billions of products.
set_source_files_properties(networks_reference.cpp PROPERTIES COMPILE_OPTIONS -O3)
