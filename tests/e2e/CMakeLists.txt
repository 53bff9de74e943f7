# The system's Python has the packages that scripts/setup installs; the first on PATH may not.
set(FOVEA_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that runs the end-to-end tests")

# The tests mostly wait, so files run side by side.
add_test(NAME e2e COMMAND ${FOVEA_PYTHON} -m pytest -ra --numprocesses=2 --dist=loadfile
                          --timeout=300 ${CMAKE_CURRENT_SOURCE_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES ENVIRONMENT FOVEA_BINARY=${PROJECT_BINARY_DIR}/fovea)

find_program(FOVEA_NPM npm REQUIRED)
# Each is a script on another project's own library, which shares no code with the daemon.
foreach(tool mcap foxglove)
  foreach(file package.json package-lock.json tool.js)
    configure_file(${tool}/${file} ${tool}/${file} COPYONLY)
  endforeach()
  add_custom_command(
    OUTPUT ${tool}/installed.stamp
    COMMAND ${FOVEA_NPM} ci --ignore-scripts --prefer-offline --no-audit --no-fund
            --no-update-notifier
    COMMAND ${CMAKE_COMMAND} -E touch installed.stamp
    DEPENDS ${tool}/package-lock.json
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${tool}
    COMMENT "Installing the npm packages of tests/e2e/${tool}"
    VERBATIM)
  add_custom_target(${tool}_tool ALL DEPENDS ${tool}/installed.stamp)
endforeach()
