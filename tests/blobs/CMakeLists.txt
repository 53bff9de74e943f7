fovea_add_test(blobs SOURCES blobs_test.cpp LIBRARIES fovea_test_support fovea_opencv)
