# Most of a file's compile time goes on library headers, so a target's files in one folder are
# compiled as one unit. Their private names must therefore differ. CMake leaves out any file that
# has options of its own.

option(FOVEA_UNITY "Compile each folder as one unit; OFF rebuilds sooner after a small edit" ON)

function(fovea_join_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
    # A SIMD file includes itself once for each instruction set.
    if(is_generated OR source MATCHES "(_cpu|/bundle_[a-z]+)\\.cpp$")
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

function(fovea_join_targets_under folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "STATIC_LIBRARY|EXECUTABLE")
      fovea_join_sources(${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    fovea_join_targets_under(${child})
  endforeach()
endfunction()

if(FOVEA_UNITY)
  # GCC takes the joined files for headers, in which private types would be a mistake.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  cmake_language(DEFER CALL fovea_join_targets_under ${PROJECT_SOURCE_DIR})
endif()
