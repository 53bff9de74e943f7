add_library(fovea_test_support STATIC collector.cpp targets.cpp)
target_compile_options(fovea_test_support PRIVATE -O0)
target_link_libraries(fovea_test_support PUBLIC fovea_pipeline GTest::gtest PRIVATE PkgConfig::HWY)
