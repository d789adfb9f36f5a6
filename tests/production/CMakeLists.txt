add_library(kill_trial OBJECT kill_trial.cc)
target_include_directories(kill_trial PUBLIC ..)
target_link_libraries(kill_trial PUBLIC stint::stint)

add_executable(production_tests
  change_test.cc control_test.cc endings_test.cc harmless_test.cc inheritance_test.cc
  keeping_test.cc request_test.cc ring_file_test.cc rotation_test.cc selection_test.cc
  trigger_test.cc wrapped_ring_test.cc)
target_link_libraries(production_tests PRIVATE kill_trial recording_support stint::needs_gflags)
stint_optimise(production_tests TSAN 1)
add_dependencies(production_tests test_programs stint_command server)
gtest_discover_tests(production_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
also_inline(production_tests "RingAndSummary.*:Selecting.*:Trigger.*:WrappedRing.*")
