# stint::cuda, and the library that `stint run` injects. Neither needs nvcc to build.

if(STINT_WITH_CUDA AND CUDAToolkit_FOUND)
  set(hints ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_LIBRARY_DIR}" "${CUDAToolkit_BIN_DIR}/../extras/CUPTI")
  find_path(STINT_CUPTI_INCLUDE_DIR cupti.h HINTS ${hints} PATH_SUFFIXES include)
  find_path(STINT_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${hints})
  find_library(STINT_CUPTI_LIBRARY NAMES "libcupti.so.${CUDAToolkit_VERSION_MAJOR}" HINTS ${hints}
               PATH_SUFFIXES lib64)
endif()
if(NOT STINT_WITH_CUDA OR NOT CUDAToolkit_FOUND OR NOT STINT_CUPTI_INCLUDE_DIR OR
   NOT STINT_NVTX_INCLUDE_DIR OR NOT STINT_CUPTI_LIBRARY)
  message(STATUS "Stint: no stint::cuda, which needs the CUDA Toolkit, 12 or later, with CUPTI and NVTX")
  return()
endif()
message(STATUS "Stint: stint::cuda, with CUDA ${CUDAToolkit_VERSION}")

add_library(stint_cuda_headers INTERFACE)
target_include_directories(stint_cuda_headers SYSTEM INTERFACE
  ${CUDAToolkit_INCLUDE_DIRS} "${STINT_CUPTI_INCLUDE_DIR}" "${STINT_NVTX_INCLUDE_DIR}")

add_library(stint_cupti OBJECT activity_buffers.cc cupti_api.cc cupti_calls.cc cupti_decoder.cc
                               cupti_tracer.cc library_search.cc)
target_include_directories(stint_cupti PUBLIC "${PROJECT_SOURCE_DIR}/include" ..)
target_compile_definitions(stint_cupti PRIVATE STINT_TOOLKIT_CUPTI="${STINT_CUPTI_LIBRARY}")
target_link_libraries(stint_cupti PUBLIC stint_cuda_headers)
stint_keep_optimised(stint_cupti)

stint_add_component(cuda activation.cc cuda_event.cc cuda_memory.cc nvtx_out.cc runtime_calls.cc
                    $<TARGET_OBJECTS:stint_cupti>)
target_link_libraries(stint_cuda PRIVATE $<BUILD_INTERFACE:stint_cuda_headers> CUDA::cudart
                                         ${CMAKE_DL_LIBS} Threads::Threads)
set_target_properties(stint_cuda PROPERTIES INSTALL_RPATH "$ORIGIN;${CUDAToolkit_LIBRARY_DIR}")
stint_link_always(cuda)

# Only their headers are needed here. The libraries are loaded by the first call that runs.
option(STINT_WITH_CUBLAS "Give stint::cuda its cuBLAS calls if that is found" ON)
option(STINT_WITH_CUDNN "Give stint::cuda its cuDNN calls if that is found" ON)
find_path(STINT_CUBLAS_INCLUDE_DIR cublas_v2.h HINTS ${hints})
find_library(STINT_CUBLAS_LIBRARY NAMES "libcublas.so.${CUDAToolkit_VERSION_MAJOR}" HINTS ${hints})
find_path(STINT_CUDNN_INCLUDE_DIR cudnn_cnn.h HINTS ${hints})
find_library(STINT_CUDNN_LIBRARY NAMES libcudnn.so.9 HINTS ${hints})

# Makes the target stint_NAME_headers if the library is found.
function(stint_add_library_calls title needs)
  string(TOUPPER ${title} NAME)
  string(TOLOWER ${title} name)
  if(NOT STINT_WITH_${NAME} OR NOT STINT_${NAME}_INCLUDE_DIR OR NOT STINT_${NAME}_LIBRARY)
    message(STATUS "Stint: no ${title} calls for instructions, which need ${needs}")
    return()
  endif()
  message(STATUS "Stint: ${title} calls for instructions")
  add_library(stint_${name}_headers INTERFACE)
  target_include_directories(stint_${name}_headers SYSTEM INTERFACE "${STINT_${NAME}_INCLUDE_DIR}")
  target_sources(stint_cuda PRIVATE call_reader.cc vendor_library.cc ${ARGN})
  target_link_libraries(stint_cuda PRIVATE $<BUILD_INTERFACE:stint_${name}_headers>)
  target_compile_definitions(stint_cuda PRIVATE STINT_TOOLKIT_${NAME}="${STINT_${NAME}_LIBRARY}")
endfunction()
stint_add_library_calls(cuBLAS "the toolkit's cuBLAS" cublas_calls.cc matrix_product.cc)
stint_add_library_calls(cuDNN "cuDNN 9" cudnn_api.cc cudnn_calls.cc image_problems.cc)

# It links nothing of NVIDIA's, so it loads into any program.
add_library(stint_inject MODULE injection.cc nvtx_ranges.cc)
target_link_libraries(stint_inject PRIVATE stint stint_cupti ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_definitions(stint_inject PRIVATE NVTX_NO_IMPL
  STINT_CUDA_LIBRARY="libstint_cuda.so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
target_link_options(stint_inject PRIVATE LINKER:-z,nodelete)
set_target_properties(stint_inject PROPERTIES INSTALL_RPATH "$ORIGIN")
