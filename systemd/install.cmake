# Installs the units and their config. It runs at install time, when the prefix is finally known.

cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
cmake_path(APPEND prefix "${CMAKE_INSTALL_BINDIR}" fovea OUTPUT_VARIABLE binary)
cmake_path(APPEND prefix lib/systemd/system OUTPUT_VARIABLE unit_dir)
cmake_path(APPEND prefix "${CMAKE_INSTALL_SYSCONFDIR}" fovea OUTPUT_VARIABLE config_dir)
string(REGEX REPLACE "^/usr/etc/" "/etc/" config_dir "${config_dir}")

# A config that is already there is the user's.
if(NOT EXISTS "$ENV{DESTDIR}${config_dir}/fovea.toml")
  file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/fovea.toml" DESTINATION "${config_dir}")
endif()

file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/fovea.service" "${CMAKE_CURRENT_LIST_DIR}/fovea.socket"
     DESTINATION "${unit_dir}")
file(READ "${CMAKE_CURRENT_LIST_DIR}/fovea.service" unit)
string(REPLACE " /usr/local/etc/fovea/fovea.toml" " \"${config_dir}/fovea.toml\"" unit "${unit}")
string(REPLACE "=/usr/local/bin/fovea " "=\"${binary}\" " unit "${unit}")
file(WRITE "$ENV{DESTDIR}${unit_dir}/fovea.service" "${unit}")
