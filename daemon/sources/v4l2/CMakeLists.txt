file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(fovea_sources PRIVATE ${sources})
