if(FOVEA_SANITIZE)
  add_executable(canary canary.cpp)
  target_link_libraries(canary PRIVATE Threads::Threads)
endif()
