add_executable(rank_tests arrivals_test.cc collective_test.cc communication_test.cc device_diff_test.cc
                          job_files_test.cc launch_and_collective_test.cc)
target_link_libraries(rank_tests PRIVATE stint_tools test_support)
gtest_discover_tests(rank_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_library(no_locks MODULE no_locks.cc)
target_link_libraries(no_locks PRIVATE ${CMAKE_DL_LIBS})
# The shell loads it too, and has no sanitizer's runtime.
target_compile_options(no_locks PRIVATE -fno-sanitize=all)
add_dependencies(rank_tests host no_locks stint_command)

if(NOT TARGET stint_mpi OR NOT MPIEXEC_EXECUTABLE)
  skipped_test(Mpi.All "it needs MPI with mpirun, and no sanitizer")
  return()
endif()
add_executable(skewed_job skewed_job.cc)
target_link_libraries(skewed_job PRIVATE stint::mpi)
stint_optimise(skewed_job RELEASE 1)  # The benchmarks time it.
add_executable(mpi_tests mpi_test.cc)
target_link_libraries(mpi_tests PRIVATE test_support)
target_compile_definitions(mpi_tests PRIVATE STINT_MPIEXEC="${MPIEXEC_EXECUTABLE}")
add_dependencies(mpi_tests mpi_job skewed_job stint_command)
gtest_discover_tests(mpi_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS heavy RUN_SERIAL TRUE)
