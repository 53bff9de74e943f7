fovea_add_test(spots SOURCES fit_test.cpp polarity_test.cpp spots_test.cpp
  LIBRARIES fovea_test_support)
