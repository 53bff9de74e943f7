fovea_add_test(scoring SOURCES scoring_test.cpp LIBRARIES fovea_evaluation)
fovea_add_test(accuracy SOURCES accuracy_test.cpp LIBRARIES fovea_evaluation)
