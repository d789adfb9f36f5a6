# stint::cuda without a GPU.

add_library(fake_cupti SHARED fakes/fake_cupti.cc)
target_include_directories(fake_cupti PUBLIC ..)
target_link_libraries(fake_cupti PUBLIC stint_cuda_headers PRIVATE "${STINT_CUPTI_LIBRARY}" ${CMAKE_DL_LIBS})
# Whatever it does not replace is found in the real library.
target_link_options(fake_cupti PRIVATE LINKER:--no-as-needed)
stint_optimise(fake_cupti RELEASE 2)

add_library(nvtx_tool MODULE fakes/nvtx_tool.cc)
target_compile_definitions(nvtx_tool PRIVATE NVTX_NO_IMPL)
target_link_libraries(nvtx_tool PRIVATE stint_cuda_headers)

test_program(scopes programs/scopes.cc)
target_link_libraries(scopes PRIVATE stint::cuda stint::needs_gflags)
test_program(old_cupti programs/old_cupti.cc)
target_link_libraries(old_cupti PRIVATE stint::cuda fake_cupti)
test_program(gpu_host programs/gpu_host.cc)
target_link_libraries(gpu_host PRIVATE stint::cuda fake_cupti)
target_link_options(gpu_host PRIVATE LINKER:--export-dynamic-symbol=Py_IsInitialized)
test_program(tracerless_fork programs/tracerless_fork.cc)

# A libtorch that needs a function of its own libcupti.so.12, and an older libcupti.so.12.
foreach(part old_cupti new_cupti torch)
  add_library(fake_wheel_${part} SHARED fakes/fake_wheel.cc)
  string(TOUPPER ${part} PART)
  target_compile_definitions(fake_wheel_${part} PRIVATE ${PART})
  add_dependencies(gpu_host fake_wheel_${part})
endforeach()
set_target_properties(fake_wheel_old_cupti fake_wheel_new_cupti PROPERTIES OUTPUT_NAME cupti SUFFIX .so.12)
set_target_properties(fake_wheel_torch PROPERTIES OUTPUT_NAME torch_cpu)
set_target_properties(fake_wheel_old_cupti PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/old_cupti")
set_target_properties(fake_wheel_new_cupti fake_wheel_torch PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fake_torch")
target_link_libraries(fake_wheel_torch PRIVATE fake_wheel_new_cupti)

add_executable(unmodified programs/unmodified.cc)
target_link_libraries(unmodified PRIVATE fake_cupti Threads::Threads ${CMAKE_DL_LIBS})

add_executable(cuda_tests attribution_test.cc bundle_test.cc event_test.cc fakes/fake_runtime.cc
                          process_test.cc tracer_test.cc)
target_link_libraries(cuda_tests PRIVATE conformance recording_support toy_backend fake_cupti stint::cuda)
target_compile_definitions(cuda_tests PRIVATE STINT_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
set_target_properties(cuda_tests PROPERTIES ENABLE_EXPORTS TRUE)
add_dependencies(cuda_tests test_programs nvtx_tool unmodified stint_command)
gtest_discover_tests(cuda_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# The same comparisons run here, over stand-ins for cuBLAS and cuDNN, and in tests/gpu.
add_library(library_suite OBJECT library_suite.cc)
target_link_libraries(library_suite PUBLIC stint::stint test_support)
target_sources(cuda_tests PRIVATE library_test.cc)
target_link_libraries(cuda_tests PRIVATE library_suite)
foreach(name cublas cudnn)
  if(TARGET stint_${name}_headers)
    add_library(fake_${name} MODULE fakes/fake_${name}.cc)
    # It finds Stint and the fake runtime in the tests' process. A static Stint must not come twice.
    target_include_directories(fake_${name} PRIVATE .. "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(fake_${name} PRIVATE stint_cuda_headers stint_${name}_headers)
    add_dependencies(cuda_tests fake_${name})
  endif()
endforeach()
