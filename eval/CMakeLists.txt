# The measures are a library, so that the tests can hold the stages to the same goals.
add_library(fovea_evaluation STATIC
  agreement.cpp clip.cpp data_sets.cpp distortions.cpp drawn_blink.cpp figure.cpp gaze_measures.cpp
  labelled_measures.cpp no_pupil_measures.cpp scoring.cpp speed.cpp spot_measures.cpp
  synthetic_eye_measures.cpp video_measures.cpp)
target_link_libraries(fovea_evaluation PUBLIC fovea_pipeline PRIVATE fovea_sources)
if(FOVEA_FFMPEG)
  set_source_files_properties(data_sets.cpp PROPERTIES COMPILE_DEFINITIONS FOVEA_FFMPEG)
endif()
if(TARGET fovea_opencv)
  target_link_libraries(fovea_evaluation PRIVATE fovea_opencv)
  set_source_files_properties(speed.cpp PROPERTIES COMPILE_DEFINITIONS FOVEA_HAS_OPENCV)
endif()

find_package(CLI11 REQUIRED)
add_executable(fovea-eval main.cpp report.cpp)
target_link_libraries(fovea-eval PRIVATE fovea_evaluation CLI11::CLI11 spdlog::spdlog)
