file(GLOB host_sources CONFIGURE_DEPENDS */*.cpp)
file(GLOB gpu_sources CONFIGURE_DEPENDS */*.cl)

pkg_check_modules(HWY REQUIRED IMPORTED_TARGET GLOBAL libhwy)

add_library(fovea_kernels STATIC ${host_sources})
# A stage is a folder NAME that defines NAME_stage(), and a line in stages.txt.
fovea_registry(fovea_kernels core/stage_registry.cpp stages.txt)
fovea_embed(fovea_kernels embedded_gpu_file ${CMAKE_CURRENT_SOURCE_DIR} ${gpu_sources})
fovea_embed(fovea_kernels embedded_weights ${CMAKE_CURRENT_SOURCE_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/pupil/weights.bin)
target_link_libraries(fovea_kernels PUBLIC fovea_base PRIVATE PkgConfig::HWY ${FOVEA_OPENCV_CORE})

# These rely on the compiler's vectoriser, which needs -O3, and a sqrt and compares that cannot trap.
set_source_files_properties(pupil/look_cpu.cpp pupil/glints_cpu.cpp pupil/network_input_cpu.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Sanitize>>:-O3>;-fno-math-errno;-fno-trapping-math")
# Only these files see OpenCV.
set_source_files_properties(fourier/row_fft.cpp warp/calibration_file.cpp
  PROPERTIES COMPILE_OPTIONS "-isystem${FOVEA_OPENCV_CORE_HEADERS}")
# Its sorting networks are built at compile time, in more steps than Clang allows.
set_source_files_properties(median/median_cpu.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:Clang>:-fconstexpr-steps=100000000>")
