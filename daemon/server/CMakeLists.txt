find_package(Boost 1.74 REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

# Who is let in, without any socket. Reading a config checks the tokens and certificates it names.
file(GLOB sources CONFIGURE_DEPENDS access/*.cpp)
add_library(fovea_access STATIC ${sources})
target_link_libraries(fovea_access PUBLIC fovea_kernels PRIVATE OpenSSL::SSL)
target_link_libraries(fovea_config PRIVATE fovea_access)

file(GLOB sources CONFIGURE_DEPENDS *.cpp foxglove/*.cpp)
add_library(fovea_server STATIC ${sources})
# Boost 1.74's coroutine support, which we do not use, does not compile as C++20.
target_compile_definitions(fovea_server PRIVATE FOVEA_VERSION="${PROJECT_VERSION}"
                                                BOOST_ASIO_DISABLE_CO_AWAIT)
target_link_libraries(fovea_server PUBLIC fovea_access fovea_service
                      PRIVATE fovea_messages fovea_web Boost::headers OpenSSL::SSL
                              PkgConfig::LIBSYSTEMD spdlog::spdlog Threads::Threads)
# Beast unmasks each byte of a pushed frame in an inline loop, which GCC widens only at -O3. The
# linker may take either file's copy of it.
set_source_files_properties(client.cpp websocket_connection.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
