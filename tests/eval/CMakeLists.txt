fovea_add_test(scoring SOURCES scoring_test.cpp LIBRARIES fovea_evaluation)
