find_path(STINT_CLI11_DIR CLI/CLI.hpp)
find_path(STINT_BOOST_MATH_DIR boost/math/distributions/students_t.hpp)
find_path(STINT_PROTOZERO_DIR protozero/pbf_writer.hpp)
stint_find_dependency(zlib MODULE zlib DEBIAN zlib1g-dev TARGETS ZLIB::ZLIB)
stint_find_dependency(libdw MODULE libdw DEBIAN libdw-dev)
stint_find_dependency(SQLite3 MODULE sqlite3 DEBIAN libsqlite3-dev TARGETS SQLite::SQLite3)
if(NOT STINT_CLI11_DIR)
  list(APPEND STINT_MISSING_DEPENDENCIES "CLI11 (on Debian and Ubuntu: libcli11-dev)")
endif()
if(NOT STINT_BOOST_MATH_DIR)
  list(APPEND STINT_MISSING_DEPENDENCIES "Boost.Math (on Debian and Ubuntu: libboost-dev)")
endif()
if(NOT STINT_PROTOZERO_DIR)
  list(APPEND STINT_MISSING_DEPENDENCIES "protozero (on Debian and Ubuntu: libprotozero-dev)")
endif()
if(STINT_MISSING_DEPENDENCIES)
  message(FATAL_ERROR "The stint command needs ${STINT_MISSING_DEPENDENCIES}. "
                      "-DSTINT_BUILD_COMMAND=OFF builds the library alone.")
endif()

add_subdirectory(../render/html/page page)

# What only the command uses, and so no host has to link.
add_library(stint_tools STATIC
  output/console.cc
  output/export_files.cc
  output/export_target.cc
  output/gzip_output.cc
  input/input_file.cc
  input/merged_job.cc
  input/opened_input.cc
  output/progress_bar.cc
  input/rank_files.cc
  input/run_files.cc
  input/stray_files.cc
  input/symbols.cc
  ../import/producers/categories.cc
  ../import/producers/torch_nvtx.cc
  ../import/producers/torch_collectives.cc
  ../import/producers/xla.cc
  ../import/chrome/chrome_importer.cc
  ../import/chrome/device_events.cc
  ../import/chrome/device_table.cc
  ../import/chrome/counter_table.cc
  ../import/json/decoding.cc
  ../import/replay/detail_store.cc
  ../import/replay/imported_trace.cc
  ../import/json/json_reader.cc
  ../import/json/json_token.cc
  ../import/json/mending.cc
  ../import/replay/nesting.cc
  ../import/replay/ordering.cc
  ../import/replay/pairing.cc
  ../import/replay/thread_player.cc
  ../import/chrome/thread_table.cc
  ../import/chrome/trace_facts.cc
  ../import/chrome/trace_text.cc
  ../import/nsight/cuda_tables.cc
  ../import/nsight/database.cc
  ../import/nsight/nsight_importer.cc
  ../import/nsight/rank_parts.cc
  ../import/nsight/schema.cc
  ../import/nsight/scope_tables.cc
  ../analysis/timeline/busy_track.cc
  ../analysis/diff/diff.cc
  ../analysis/narrowing/event_filter.cc
  ../analysis/narrowing/event_selection.cc
  ../analysis/timeline/histogram_bars.cc
  ../analysis/narrowing/launch_filter.cc
  ../analysis/stacks/launch_stacks.cc
  ../analysis/narrowing/narrowed_summary.cc
  ../analysis/diff/noise_model.cc
  ../analysis/diff/run_figures.cc
  ../analysis/narrowing/slowest_calls.cc
  ../analysis/stacks/sampled_stacks.cc
  ../analysis/stacks/stack_tree.cc
  ../analysis/diff/statistics.cc
  ../analysis/narrowing/step_finder.cc
  ../analysis/timeline/timeline_joiner.cc
  ../analysis/timeline/timelines.cc
  ../render/diff/diff_report.cc
  ../render/diff/diff_table.cc
  ../render/diff/diff_text.cc
  ../render/csv/event_rows.cc
  ../render/csv/event_table.cc
  ../render/timeline/op_arguments.cc
  ../render/perfetto/perfetto_sequence.cc
  ../render/perfetto/perfetto_thread.cc
  ../render/perfetto/perfetto_tracks.cc
  ../render/perfetto/perfetto_writer.cc
  ../render/slowest/slowest_report.cc
  ../render/stacks/stack_exports.cc
  ../analysis/why/call_sampler.cc
  ../analysis/why/condition.cc
  ../analysis/why/diagnose.cc
  ../analysis/why/difference.cc
  ../analysis/why/duration_census.cc
  ../analysis/why/idle_devices.cc
  ../analysis/why/name_list.cc
  ../analysis/why/request_parts.cc
  ../analysis/why/sampled_call.cc
  ../analysis/why/slow_calls.cc
  ../analysis/why/state_slices.cc
  ../analysis/why/subject.cc
  ../analysis/why/tail_findings.cc
  ../analysis/why/tail_rule.cc
  ../analysis/why/loop_stalls.cc
  ../analysis/why/stall_collector.cc
  ../analysis/why/straggler_finding.cc
  ../analysis/ranks/arrival_table.cc
  ../analysis/ranks/call_matching.cc
  ../analysis/ranks/detours.cc
  ../analysis/ranks/lateness.cc
  ../analysis/ranks/rank_timeline.cc)
target_sources(stint_tools PRIVATE
  ../analysis/moments/excerpt_taker.cc
  ../analysis/moments/moment_finder.cc
  ../analysis/moments/moment_list.cc
  ../render/html/diff_html.cc
  ../render/html/html_devices.cc
  ../render/html/html_excerpts.cc
  ../render/html/html_findings.cc
  ../render/html/html_ranks.cc
  ../render/html/html_tables.cc
  ../render/html/html_timelines.cc
  ../render/html/html_views.cc
  ../render/html/page_moments.cc
  ../render/html/page_sources.cc
  ../render/html/page_writer.cc
  ../render/html/report_html.cc)
# import/json/json_reader.h says why.
set_source_files_properties(../import/json/json_reader.cc ../import/chrome/trace_text.cc
                            PROPERTIES COMPILE_OPTIONS -fwrapv)
target_include_directories(stint_tools SYSTEM PRIVATE "${STINT_BOOST_MATH_DIR}" "${STINT_PROTOZERO_DIR}")
target_link_libraries(stint_tools PUBLIC stint_core PRIVATE stint_page stint::needs_zlib stint::needs_libdw
                                                     stint::needs_SQLite3)

add_executable(stint_command
  run/child_process.cc
  commands/command_line.cc
  commands/ctl.cc
  commands/ctl_command.cc
  commands/diff_command.cc
  commands/export_command.cc
  run/group_witness.cc
  run/hooks.cc
  commands/job_report.cc
  main.cc
  commands/merge_command.cc
  commands/page_report.cc
  commands/report_command.cc
  commands/report_request.cc
  run/run.cc
  run/run_command.cc
  commands/why_command.cc)
set_target_properties(stint_command PROPERTIES OUTPUT_NAME stint)
target_include_directories(stint_command SYSTEM PRIVATE "${STINT_CLI11_DIR}")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(stint_command PRIVATE STINT_VERSION="${PROJECT_VERSION}"
                                                 STINT_BIN_TO_LIB="${bin_to_lib}")
target_link_libraries(stint_command PRIVATE stint_tools ${CMAKE_DL_LIBS})
if(TARGET stint_inject)
  add_dependencies(stint_command stint_inject)
endif()
# Nothing links these, so a project that embeds Stint and asks for the command must be given them.
foreach(target stint_command stint_preload)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL FALSE)
  endif()
endforeach()
