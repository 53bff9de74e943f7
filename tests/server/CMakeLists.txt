fovea_add_test(server
               SOURCES access_test.cpp client_test.cpp incoming_test.cpp outbox_test.cpp rules_test.cpp
                       marker_queue_test.cpp preview_test.cpp service_test.cpp
               LIBRARIES fovea_http fovea_formats fovea_test_support)
fovea_add_test(event_log SOURCES event_log_test.cpp LIBRARIES fovea_streams)
