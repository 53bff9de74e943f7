file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(fovea_sources PRIVATE ${sources})
# At -O2, GCC does not vectorise its loops over a row.
set_source_files_properties(raw_unpacker.cpp TARGET_DIRECTORY fovea_sources
                            PROPERTIES COMPILE_OPTIONS -O3)
