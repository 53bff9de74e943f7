add_library(fovea_results STATIC csv_table.cpp line_output.cpp results_writer.cpp)
target_link_libraries(fovea_results PUBLIC fovea_messages)
