# The system's Python has the packages that scripts/setup installs; the first on PATH may not.
set(FOVEA_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that runs the end-to-end tests")

add_test(NAME e2e COMMAND ${FOVEA_PYTHON} -m pytest -ra ${CMAKE_CURRENT_SOURCE_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES ENVIRONMENT FOVEA_BINARY=${PROJECT_BINARY_DIR}/fovea)
