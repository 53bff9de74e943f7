# Each NAME_test.cpp is build/tests/onnx_NAME_test, with the helpers in the other files.
file(GLOB onnx_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
file(GLOB onnx_helpers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER onnx_helpers EXCLUDE REGEX "_test\\.cpp$")
foreach(source IN LISTS onnx_tests)
  string(REPLACE "_test.cpp" "" name ${source})
  fovea_add_test(onnx_${name} SOURCES ${source} ${onnx_helpers}
    LIBRARIES fovea_test_support fovea_opencv)
endforeach()
