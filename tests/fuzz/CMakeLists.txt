# Only the presets "fuzz" and "asan" have libFuzzer. Elsewhere the sources are a target for the linter.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL
  control_target.cc
  flags_target.cc
  json_target.cc
  live.cc
  main.cc
  mutations.cc
  ring_target.cc
  samples.cc
  stint_file_target.cc
  uses.cc)
target_include_directories(fuzz_targets PRIVATE ..)
target_compile_definitions(fuzz_targets PRIVATE STINT_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
find_package(simdjson CONFIG REQUIRED)
target_link_libraries(fuzz_targets PRIVATE stint_runtime stint_tools simdjson::simdjson)
if(TARGET stint_cupti)
  target_sources(fuzz_targets PRIVATE cupti_target.cc)
  target_compile_definitions(fuzz_targets PRIVATE STINT_FUZZ_CUPTI)
  target_link_libraries(fuzz_targets PRIVATE stint_cuda_headers)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_FLAGS MATCHES "sanitize=[a-z,-]*address")
  add_executable(stint_fuzz EXCLUDE_FROM_ALL)
  target_link_libraries(stint_fuzz PRIVATE fuzz_targets stint_runtime stint_tools stint_core
                                           $<TARGET_NAME_IF_EXISTS:stint_cupti> ${CMAKE_DL_LIBS})
  target_link_options(stint_fuzz PRIVATE -fsanitize=fuzzer)
  # Enough guidance for libFuzzer's short runs, which then need no build of their own.
  foreach(target stint_core stint_runtime stint_tools stint_cupti)
    if(TARGET ${target} AND NOT CMAKE_BUILD_TYPE STREQUAL "Fuzz")
      target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
    endif()
  endforeach()
endif()
