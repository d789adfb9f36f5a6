find_package(simdjson CONFIG QUIET)
if(NOT TARGET GTest::gmock OR NOT simdjson_FOUND OR NOT TARGET stint_command OR
   NOT TARGET stint::needs_gflags OR NOT TARGET stint::needs_glog)
  message(STATUS "Stint: no tests, which need GoogleTest, gMock, simdjson, gflags, glog and the stint command")
  return()
endif()
message(STATUS "Stint: tests")
include(GoogleTest)

add_subdirectory(programs)

stint_optimise(DIRECTORY RELEASE 0 ASAN 0 TSAN 0)

add_library(test_support STATIC support/files.cc support/json.cc support/shell.cc)
target_include_directories(test_support PUBLIC .)
stint_optimise(test_support RELEASE 1 ASAN 1 TSAN 1)
target_link_libraries(test_support PUBLIC GTest::gmock GTest::gtest_main PRIVATE simdjson::simdjson)
target_compile_definitions(test_support PUBLIC
  STINT_LIB_DIR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
  STINT_LIBRARY_TYPE="$<TARGET_PROPERTY:stint,TYPE>"
  STINT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

add_library(recording_support STATIC support/recording.cc)
target_link_libraries(recording_support PUBLIC stint::stint test_support)
target_compile_options(recording_support PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/support/scripted_counter.h\">")

# The library again, from the same objects, but open to the inline code under an injected clock.
if(BUILD_SHARED_LIBS AND NOT STINT_IS_SANITIZED)
  set(replaced _ZNK5stint10TickSource12IsReadInlineEv)
  add_library(scripted_library SHARED support/scripted_library.cc)
  target_include_directories(scripted_library PRIVATE .)
  target_compile_definitions(scripted_library PRIVATE STINT_REPLACED_FUNCTION="${replaced}")
  target_link_libraries(scripted_library PRIVATE stint_core stint_runtime)
  target_link_options(scripted_library PRIVATE LINKER:--wrap=${replaced} LINKER:-z,nodelete)
  set_target_properties(scripted_library PROPERTIES
    OUTPUT_NAME stint SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/scripted")
endif()

# Runs a target's tests with exact times once more, as Inline.NAME, through the inline code.
function(also_inline target filter)
  if(TARGET scripted_library)
    add_dependencies(${target} scripted_library)
    gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
      TEST_PREFIX Inline. TEST_FILTER "${filter}" EXTRA_ARGS --inline
      PROPERTIES ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/scripted")
  endif()
endfunction()

add_library(conformance OBJECT device/conformance.cc)
target_link_libraries(conformance PUBLIC stint::stint test_support)

# One thread at a time gives ThreadSanitizer nothing to find.
if(STINT_FINDS_RACES)
  add_executable(core_tests base/name_table_test.cc)
  target_link_libraries(core_tests PRIVATE stint_core test_support)
  gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST)
else()
  # These reach inside the library.
  add_executable(core_tests
    analysis/attributor_test.cc
    analysis/device_load_test.cc
    analysis/request_joiner_test.cc
    analysis/summary_test.cc
    base/clock_test.cc
    base/histogram_test.cc
    base/mapping_test.cc
    base/name_table_test.cc
    base/open_file_test.cc
    base/plan_test.cc
    base/values_test.cc
    pass/pass_report_test.cc
    render/report_test.cc
    trace/device_file_test.cc
    trace/file_test.cc
    trace/stream_test.cc)
  target_link_libraries(core_tests PRIVATE stint_core test_support)
  stint_optimise(core_tests RELEASE 1)
  gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST)

  # These cover the command's import, questions and exports.
  add_executable(command_tests
    cli/export_test.cc
    cli/input_test.cc
    import/events_test.cc
    import/nsight_test.cc
    import/public_traces_test.cc
    import/round_trip_test.cc
    import/text_test.cc
    analysis/by_argument_test.cc
    analysis/diff_test.cc
    analysis/idle_test.cc
    analysis/narrowing_test.cc
    analysis/loop_stalls_test.cc
    analysis/why_test.cc
    render/html_test.cc
    render/perfetto_test.cc
    render/table_exports_test.cc
    trace/ring_and_summary_test.cc
    support/perfetto_trace.cc)
  stint_find_dependency(SQLite3 MODULE sqlite3 DEBIAN libsqlite3-dev TARGETS SQLite::SQLite3)
  target_link_libraries(command_tests PRIVATE stint_tools test_support stint::needs_SQLite3)
  target_include_directories(command_tests SYSTEM PRIVATE "${STINT_PROTOZERO_DIR}")
  add_dependencies(command_tests host stint_command)
  gtest_discover_tests(command_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

  add_subdirectory(compatibility)
  add_subdirectory(model)
endif()

# These use it as its users do.
add_executable(product_tests
  cli/command_test.cc
  device/device_event_test.cc
  metrics/concurrency_test.cc
  metrics/metrics_test.cc
  metrics/testing_test.cc
  profiler/fallback_clock_test.cc
  profiler/lifetime_test.cc
  profiler/memory_test.cc
  profiler/output_faults_test.cc
  profiler/settings_test.cc
  record/arguments_test.cc
  record/c_interface_test.cc
  record/inline_path_test.cc
  record/modes_test.cc
  record/nesting_test.cc
  record/record_event_test.cc
  record/split_test.cc
  record/threads_test.cc
  render/chrome_test.cc
  render/odd_text_test.cc
  support/pretended_cores.cc)
target_link_libraries(product_tests PRIVATE conformance recording_support toy_backend stint::testing)
stint_optimise(product_tests RELEASE 1 TSAN 1)
add_dependencies(product_tests test_programs stint_command pipeline toy_device)
set(heavy_tests "Memory.EveryScopeHasANewName*")
gtest_discover_tests(product_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                     TEST_FILTER "-${heavy_tests}")
gtest_discover_tests(product_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                     TEST_FILTER "${heavy_tests}" PROPERTIES LABELS heavy)
also_inline(product_tests "Split.*:InlinePath.*:ScopeArguments.*:Annotations.*:CInterface.*:Nesting.*:Modes.*")

# Stands for tests that cannot be built here.
function(skipped_test name why)
  add_test(NAME ${name} COMMAND sh -c "echo 'skipped: ${why}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(TARGET benchmark::benchmark)
  target_sources(product_tests PRIVATE metrics/benchmark_test.cc)
  target_link_libraries(product_tests PRIVATE benchmark::benchmark)
else()
  skipped_test(GoogleBenchmark.All "there is no Google Benchmark")
endif()
if(TARGET metrics_server)
  target_sources(product_tests PRIVATE metrics/prometheus_test.cc)
  target_link_libraries(product_tests PRIVATE stint::prometheus)
  add_test(NAME Prometheus.ScrapesTheExample
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/metrics/scrape.sh" $<TARGET_FILE:metrics_server>)
  set_tests_properties(Prometheus.ScrapesTheExample PROPERTIES SKIP_RETURN_CODE 77 LABELS "toolchain;heavy")
else()
  skipped_test(Prometheus.All "there is no prometheus-cpp")
endif()
add_subdirectory(production)
add_subdirectory(pass)
add_subdirectory(instruction)
add_subdirectory(ranks)
add_subdirectory(states)
add_subdirectory(fuzz)
if(TARGET stint_torch)
  add_subdirectory(torch)
else()
  skipped_test(Torch.All "it needs libtorch, and no sanitizer")
endif()
if(TARGET stint_cuda)
  add_subdirectory(cuda)
else()
  skipped_test(Cuda.All "there is no CUDA Toolkit")
endif()
if(STINT_BUILDS_KERNELS)
  add_subdirectory(gpu)
else()
  skipped_test(OnGpu.All "it needs nvcc, and no sanitizer")
endif()

# The rest test Stint among other tools, and its manual.
if(STINT_IS_SANITIZED)
  return()
endif()
add_subdirectory(docs)
if(TARGET stint_python)
  add_subdirectory(python)
else()
  skipped_test(Python.All "it needs the headers of Python, and shared libraries")
endif()

foreach(compiler g++ clang++ nvcc)
  add_test(NAME Headers.${compiler} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/headers/check.sh" ${compiler})
  set_tests_properties(Headers.${compiler} PROPERTIES SKIP_RETURN_CODE 77 LABELS toolchain)
endforeach()

add_test(NAME Architecture.Floors COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/architecture/floors.sh")
set_tests_properties(Architecture.Floors PROPERTIES LABELS toolchain)
add_test(NAME Skips.AreJudged COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/skips/self_test.sh")
set_tests_properties(Skips.AreJudged PROPERTIES SKIP_RETURN_CODE 77 LABELS toolchain)

# Another project's program reads what Stint wrote.
function(outside_test name script)
  add_test(NAME ${name}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN} "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "toolchain;heavy")
endfunction()

add_executable(pipeline_with_distinct_times programs/distinct_times.cc)
target_link_libraries(pipeline_with_distinct_times PRIVATE pipeline_code)
outside_test(Chrome.DevToolsAgrees render/devtools.sh)
foreach(reader Protoc Perfetto Pprof Speedscope DuckDb SplitJson)
  outside_test(ExportReaders.${reader} render/readers.sh ${reader})
endforeach()
add_executable(html_samples render/html_samples.cc)
target_link_libraries(html_samples PRIVATE stint_core)
target_include_directories(html_samples PRIVATE .)
outside_test(Html.WorksInChromium render/browser.sh chromium)

foreach(linkage shared static)
  foreach(route installed fetched)
    add_test(NAME Packaging.${linkage}.${route}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/packaging/check.sh" ${linkage} ${route}
                     $<TARGET_FILE:stint_command>)
    set_tests_properties(Packaging.${linkage}.${route}
                         PROPERTIES SKIP_RETURN_CODE 77 LABELS "toolchain;heavy" COST 100)
  endforeach()
endforeach()

add_test(NAME Packaging.WithoutMpi
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/packaging/without_mpi.sh" -G "${CMAKE_GENERATOR}")
set_tests_properties(Packaging.WithoutMpi PROPERTIES LABELS toolchain)

# The scripts above compile these themselves. As targets, they reach the linter too.
add_library(script_sources OBJECT EXCLUDE_FROM_ALL headers/every_annotation.cc
  packaging/consumer/flags_host.cc packaging/consumer/main.cc packaging/consumer/small_stack.cc
  packaging/consumer/unloads_glog.cc)
target_link_libraries(script_sources PRIVATE stint::stint stint::needs_gflags)
foreach(component torch mpi)
  if(TARGET stint::${component})
    target_sources(script_sources PRIVATE packaging/consumer/uses_${component}.cc)
    target_link_libraries(script_sources PRIVATE stint::${component})
  endif()
endforeach()
set_target_properties(script_sources PROPERTIES UNITY_BUILD OFF)
