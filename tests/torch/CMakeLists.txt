set(STINT_TORCH_PYTHON /usr/bin/python3 CACHE FILEPATH "For the tests: a Python that has the same libtorch")

foreach(name other_libtorch unruly_libtorch)
  add_library(${name} SHARED other_libtorch.cc)
  target_compile_definitions(${name} PRIVATE STINT_AS_LIBRARY)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME torch_cpu
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
endforeach()
target_compile_definitions(unruly_libtorch PRIVATE STINT_WITH_FUNCTIONS)
add_executable(other_libtorch_host other_libtorch.cc)
target_link_libraries(other_libtorch_host PRIVATE other_libtorch)

add_executable(torch_tests operators_test.cc preload_test.cc "${PROJECT_SOURCE_DIR}/benchmarks/allocation_count.cc")
target_include_directories(torch_tests PRIVATE "${PROJECT_SOURCE_DIR}/benchmarks")
target_link_libraries(torch_tests PRIVATE stint::torch stint_libtorch stint::needs_gflags recording_support)
target_compile_definitions(torch_tests PRIVATE
  STINT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  STINT_UNRULY_LIBTORCH="$<TARGET_FILE:unruly_libtorch>"
  STINT_TORCH_PYTHON="${STINT_TORCH_PYTHON}")
add_dependencies(torch_tests stint_command train other_libtorch_host unruly_libtorch)
foreach(target stint_preload stint_python)
  if(TARGET ${target})
    add_dependencies(torch_tests ${target})
  endif()
endforeach()

# A process for each suite, since loading libtorch takes far longer than most of its tests.
foreach(suite Operators Example Preload Python)
  add_test(NAME Torch.${suite} COMMAND torch_tests --gtest_filter=Torch${suite}.*)
  set_tests_properties(Torch.${suite} PROPERTIES LABELS "toolchain;heavy"
                                                 SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endforeach()
