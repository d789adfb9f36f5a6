if(NOT benchmark_FOUND OR NOT TARGET stint_command OR NOT TARGET server)
  message(STATUS "Stint: no benchmarks, which need Google Benchmark, gflags and the stint command")
  return()
endif()

set(CMAKE_UNITY_BUILD OFF)  # What is measured must not depend on its neighbours.
add_library(bench_plugin MODULE plugin.cc)
target_link_libraries(bench_plugin PRIVATE stint::stint)

add_library(bench_measure OBJECT EXCLUDE_FROM_ALL measure.cc)
target_link_libraries(bench_measure PUBLIC stint::stint benchmark::benchmark)
target_compile_options(bench_measure PRIVATE -O2)

add_executable(stint_bench
  allocation_count.cc
  main.cc
  scope_bench.cc
  sustained_bench.cc
  varied_bench.cc
  ../tests/support/pretended_cores.cc
  size_bench.cc
  states/off_cpu_bench.cc
  process_bench.cc
  targets.cc
  time_trace_peer.cc
  metric_peers.cc)
target_include_directories(stint_bench PRIVATE .)
target_link_libraries(stint_bench PRIVATE bench_measure stint::needs_fmt ${CMAKE_DL_LIBS})
target_compile_definitions(stint_bench PRIVATE
  STINT_BENCH_PLUGIN="$<TARGET_FILE:bench_plugin>"
  STINT_COMMAND="$<TARGET_FILE:stint_command>"
  STINT_PIPELINE="$<TARGET_FILE:pipeline>"
  STINT_COMPILER="${CMAKE_CXX_COMPILER}"
  STINT_INCLUDE_DIR="${PROJECT_SOURCE_DIR}/include")
# What most programs are built with.
target_compile_options(stint_bench PRIVATE -O2)
target_compile_options(bench_plugin PRIVATE -O2)
add_dependencies(stint_bench bench_plugin stint_command pipeline)
# Only scripts/bench needs them.
set_target_properties(stint_bench bench_plugin PROPERTIES EXCLUDE_FROM_ALL TRUE)

if(TARGET fake_cupti)
  target_sources(stint_bench PRIVATE device_bench.cc)
  target_link_libraries(stint_bench PRIVATE stint::cuda fake_cupti)
endif()
add_executable(gate_workload EXCLUDE_FROM_ALL gate/workload.cc)  # For gate/trials.sh.
target_link_libraries(gate_workload PRIVATE stint::stint)
target_compile_options(gate_workload PRIVATE -O2)
add_dependencies(stint_bench gate_workload)
add_subdirectory(production)
add_subdirectory(import)
add_subdirectory(pass)
add_subdirectory(instruction)
add_subdirectory(why)
if(TARGET stint_torch)
  add_subdirectory(torch)
endif()
# It scripts its ranks, and so reaches inside the library.
target_sources(stint_bench PRIVATE rank_bench.cc)
target_include_directories(stint_bench PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(stint_bench PRIVATE stint_core)
if(TARGET skewed_job)
  target_compile_definitions(stint_bench PRIVATE STINT_MPIEXEC="${MPIEXEC_EXECUTABLE}"
                                                 STINT_SKEWED_JOB="$<TARGET_FILE:skewed_job>")
  add_dependencies(stint_bench skewed_job)
endif()
# Last, since every later recording would read the thousand metrics that it leaves.
target_sources(stint_bench PRIVATE metric_bench.cc)
if(TARGET gpu_kernels)
  add_executable(gpu_bench EXCLUDE_FROM_ALL gpu/launch_bench.cc)
  target_include_directories(gpu_bench PRIVATE .)
  target_link_libraries(gpu_bench PRIVATE stint::cuda stint::needs_fmt gpu_kernels stint_cuda_headers
                                          "${STINT_CUPTI_LIBRARY}")
  add_dependencies(stint_bench gpu_bench)
endif()

find_path(STINT_TORCH_INCLUDE_DIR torch/csrc/lazy/core/metrics.h)
find_library(STINT_TORCH_LIBRARY torch_cpu)
if(STINT_TORCH_INCLUDE_DIR AND STINT_TORCH_LIBRARY)
  target_include_directories(stint_bench SYSTEM PRIVATE "${STINT_TORCH_INCLUDE_DIR}")
  target_link_libraries(stint_bench PRIVATE "${STINT_TORCH_LIBRARY}")
  target_compile_definitions(stint_bench PRIVATE STINT_HAS_TORCH)
endif()
if(TARGET prometheus-cpp::core)
  target_link_libraries(stint_bench PRIVATE prometheus-cpp::core)
  target_compile_definitions(stint_bench PRIVATE STINT_HAS_PROMETHEUS)
endif()

if(TARGET stint_llvm_headers AND STINT_LLVM_LIBRARY)
  message(STATUS "Stint: benchmarks, with LLVM's TimeTraceScope as their peer")
  target_link_libraries(stint_bench PRIVATE stint_llvm_headers "${STINT_LLVM_LIBRARY}")
  target_compile_definitions(stint_bench PRIVATE STINT_HAS_LLVM)
else()
  message(STATUS "Stint: benchmarks, without their peer, which needs LLVM")
endif()
