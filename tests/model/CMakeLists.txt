add_executable(model_tests event_checks.cc model_test.cc random_program.cc reference.cc report_check.cc
                           ../support/perfetto_trace.cc)
target_link_libraries(model_tests PRIVATE recording_support stint::needs_gflags)
target_include_directories(model_tests SYSTEM PRIVATE "${STINT_PROTOZERO_DIR}")
add_dependencies(model_tests stint_command)
gtest_discover_tests(model_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
also_inline(model_tests "-*RealClock*")
