add_library(gpu_kernels STATIC kernels.cu)
target_include_directories(gpu_kernels PUBLIC ..)
target_link_libraries(gpu_kernels PUBLIC CUDA::cudart)

add_library(early_cuda SHARED early_cuda.cc)
target_link_libraries(early_cuda PRIVATE CUDA::cudart)
foreach(name unmodified_kernels linked_kernels)
  add_executable(${name} unmodified_kernels.cc)
  target_link_libraries(${name} PRIVATE early_cuda gpu_kernels stint_cuda_headers ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:--no-as-needed)
endforeach()
target_link_libraries(linked_kernels PRIVATE stint::cuda)
add_executable(driver_kernels driver_kernels.cc)
target_link_libraries(driver_kernels PRIVATE stint_cuda_headers ${CMAKE_DL_LIBS})

add_executable(gpu_tests gpu_test.cc)
target_link_libraries(gpu_tests PRIVATE conformance library_suite recording_support gpu_kernels
                                        stint::cuda stint_cuda_headers "${STINT_CUPTI_LIBRARY}")
add_dependencies(gpu_tests tensor_compiler two_streams driver_kernels linked_kernels
                           unmodified_kernels stint_command)
gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS gpu)
