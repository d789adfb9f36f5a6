set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_path(STINT_RAPIDJSON_DIR rapidjson/writer.h)
if(NOT STINT_RAPIDJSON_DIR)
  message(FATAL_ERROR "Stint needs RapidJSON (on Debian and Ubuntu: rapidjson-dev).")
endif()

# What reads, analyses and writes recordings. It has no process-wide state.
add_library(stint_core OBJECT
  base/clock.cc
  base/clock_map.cc
  base/os/closed_in_child.cc
  base/os/control_channel.cc
  base/distribution.cc
  base/error.cc
  base/os/file.cc
  base/os/file_series.cc
  base/histogram.cc
  base/os/launcher.cc
  base/os/mapping.cc
  base/text/metric_format.cc
  base/name_table.cc
  base/stable_sort.cc
  options/misspelling.cc
  options/option_layers.cc
  options/option_table.cc
  options/plan.cc
  base/os/output_file.cc
  base/os/output_path.cc
  options/percentile_list.cc
  base/text/text.cc
  options/trigger_list.cc
  base/text/type_names.cc
  base/text/units.cc
  trace/file/argument_codec.cc
  trace/file/block_decoder.cc
  trace/file/block_encoder.cc
  trace/file/block_reader.cc
  trace/file/block_writer.cc
  trace/file/call_packer.cc
  trace/chunk/chunk_check.cc
  trace/chunk/chunk_decoder.cc
  trace/chunk/chunk_recording.cc
  trace/chunk/chunk_records.cc
  trace/chunk/open_scope_finder.cc
  trace/model/argument_text.cc
  trace/model/call_states.cc
  trace/model/collective.cc
  trace/model/communication.cc
  trace/model/device_record.cc
  trace/model/event.cc
  trace/file/file_format.cc
  trace/file/file_reader.cc
  trace/file/file_writer.cc
  trace/file/generations.cc
  trace/model/open_scopes.cc
  trace/model/readings.cc
  trace/model/request.cc
  trace/ring/ring_layout.cc
  trace/ring/ring_reader.cc
  trace/model/site_table.cc
  trace/model/stream.cc
  trace/model/totals.cc
  analysis/attribution/attributing_sink.cc
  analysis/attribution/attributor.cc
  analysis/summary/call_tree.cc
  analysis/ranks/clock_exchange.cc
  analysis/ranks/clock_shift.cc
  analysis/attribution/device_folder.cc
  analysis/attribution/device_load.cc
  analysis/attribution/device_rows.cc
  analysis/attribution/collective_meter.cc
  analysis/attribution/queue_meter.cc
  analysis/summary/queue_and_collective_totals.cc
  analysis/idle/device_accounts.cc
  analysis/idle/device_sweep.cc
  analysis/idle/gap_explainer.cc
  analysis/idle/place_tree.cc
  analysis/steps/step_list.cc
  analysis/steps/step_log.cc
  analysis/steps/step_part.cc
  analysis/summary/steps_and_device_times.cc
  analysis/why/device_findings.cc
  render/table/step_table.cc
  render/text/device_overview.cc
  render/why/why_report.cc
  analysis/ranks/job_reduction.cc
  analysis/ranks/job_summary.cc
  analysis/summary/held_time.cc
  analysis/summary/last_calls.cc
  analysis/summary/merged_paths.cc
  analysis/narrowing/argument_index.cc
  analysis/narrowing/labeller.cc
  analysis/narrowing/narrowing.cc
  analysis/summary/groups.cc
  analysis/ranks/rank_set.cc
  analysis/ranks/rank_spread.cc
  analysis/summary/request_places.cc
  analysis/summary/row.cc
  analysis/attribution/scope_history.cc
  analysis/summary/span_list.cc
  analysis/ranks/steady_time.cc
  analysis/ranks/straggler.cc
  analysis/summary/summary.cc
  analysis/summary/summary_builder.cc
  analysis/summary/thread_joiner.cc
  analysis/summary/target_cache.cc
  analysis/attribution/thread_histories.cc
  analysis/summary/wait_and_sample_totals.cc
  analysis/ranks/waiting.cc
  analysis/ranks/workload.cc
  render/chrome/chrome_file.cc
  render/chrome/chrome_frame.cc
  render/chrome/chrome_writer.cc
  render/csv/csv_table.cc
  render/csv/csv_text.cc
  render/table/collective_tables.cc
  render/table/device_tables.cc
  render/export.cc
  render/table/call_tables.cc
  render/job/job_report.cc
  render/json/json_text.cc
  render/json/json_writer.cc
  render/table/label_columns.cc
  render/table/metric_tables.cc
  render/table/notices.cc
  render/table/state_tables.cc
  render/csv/report_csv.cc
  render/json/report_json.cc
  render/text/report_text.cc
  render/timeline/stream_tracks.cc
  render/text/short_name.cc
  render/text/text_table.cc
  render/table/thread_tables.cc
  analysis/ranks/arrivals.cc
  render/job/arrival_tables.cc)
target_include_directories(stint_core PUBLIC "${PROJECT_SOURCE_DIR}/include" .)
target_include_directories(stint_core SYSTEM PUBLIC "${STINT_RAPIDJSON_DIR}")
# A host that links Stint statically may have another version of RapidJSON.
target_compile_definitions(stint_core PUBLIC RAPIDJSON_NAMESPACE=stint_rapidjson)
target_link_libraries(stint_core PUBLIC stint::needs_utf8proc stint::needs_fmt stint::needs_zstd Threads::Threads)

# What records. The command leaves it out, and so can never record itself.
add_library(stint_runtime OBJECT
  metrics/arena.cc
  metrics/metric_report.cc
  metrics/reads.cc
  metrics/registry.cc
  metrics/sample_cell.cc
  metrics/settings.cc
  metrics/shard.cc
  metrics/writes.cc
  device/cpu_event.cc
  device/device_event.cc
  device/device_tracing.cc
  device/feed.cc
  device/memory.cc
  device/schedule_filter.cc
  device/timers.cc
  profiler/activation.cc
  profiler/control/control_commands.cc
  profiler/control/control_endpoint.cc
  profiler/control/control_server.cc
  profiler/control/control_socket.cc
  profiler/control/operations.cc
  profiler/controller.cc
  profiler/endings/hooks.cc
  profiler/endings/import_tables.cc
  profiler/endings/last_act.cc
  profiler/endings/signals.cc
  profiler/endings/spare_heap.cc
  profiler/endings/turn.cc
  base/os/spare_stack.cc
  profiler/environment.cc
  profiler/instruction_options.cc
  profiler/job_calls.cc
  profiler/join/flags.cc
  profiler/join/join.cc
  profiler/live_metrics.cc
  profiler/profile.cc
  profiler/profile_data.cc
  profiler/readers/decoding_reader.cc
  profiler/readers/packing_crew.cc
  profiler/readers/metric_tracks.cc
  profiler/readers/triggers.cc
  profiler/readers/watcher.cc
  profiler/session/collector.cc
  profiler/session/log.cc
  profiler/session/own_thread.cc
  profiler/session/post_mortem.cc
  profiler/session/recording.cc
  profiler/session/recording_output.cc
  profiler/session/recording_queue.cc
  profiler/session/session.cc
  profiler/session/stored_recording.cc
  profiler/settings.cc
  record/host_log.cc
  record/pool/budget.cc
  record/pool/chunk_pool.cc
  record/pool/detached_table.cc
  record/pool/doorbell.cc
  record/pool/lane.cc
  record/pool/recorder.cc
  record/pool/ring_file.cc
  record/pool/workspace.cc
  record/read/capture_reader.cc
  record/read/events_in_memory.cc
  record/read/log_cursor.cc
  record/read/overrun_watch.cc
  record/states/modules.cc
  record/states/run_queue.cc
  record/states/sample_buffer.cc
  record/states/state_meter.cc
  record/states/thread_counters.cc
  record/states/wait_probe.cc
  record/warn.cc
  record/write/annotations.cc
  record/write/device_lane.cc
  record/write/lane_writer.cc
  record/write/late_argument_list.cc
  record/write/mailbox.cc
  record/write/memory_ledger.cc
  record/write/observers.cc
  record/write/request_label.cc
  record/write/request_table.cc
  record/write/requests.cc
  record/write/scope_stack.cc
  record/write/selection.cc
  record/write/thread_state.cc
  profiler/c_interface.cc)
target_link_libraries(stint_runtime PUBLIC stint_core ${CMAKE_DL_LIBS})

add_subdirectory(pass)
add_subdirectory(instruction)

stint_keep_optimised(stint_core)
stint_keep_optimised(stint_runtime)

add_library(stint $<TARGET_OBJECTS:stint_core> $<TARGET_OBJECTS:stint_runtime>)
add_library(stint::stint ALIAS stint)
target_compile_features(stint PUBLIC cxx_std_17)
target_include_directories(stint PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(stint PRIVATE stint::needs_fmt stint::needs_utf8proc stint::needs_zstd
                                    Threads::Threads ${CMAKE_DL_LIBS})
stint_set_up_library(stint)

# The object that joins a host's gflags and glog to the shared library, from inside the host's link.
if(BUILD_SHARED_LIBS)
  add_library(stint_join OBJECT profiler/join/in_host.cc)
  target_include_directories(stint_join PRIVATE "${PROJECT_SOURCE_DIR}/include" .)
  # Any linker must take it, also for a program that has no C++ library.
  target_compile_options(stint_join PRIVATE -fno-lto -fno-exceptions)
  set_target_properties(stint_join PROPERTIES UNITY_BUILD OFF)
  add_dependencies(stint stint_join)
  cmake_path(APPEND installed_join "$<INSTALL_PREFIX>" "${CMAKE_INSTALL_LIBDIR}" stint_join.o)
  target_link_libraries(stint INTERFACE "$<BUILD_INTERFACE:$<TARGET_OBJECTS:stint_join>>"
                                        "$<INSTALL_INTERFACE:${installed_join}>")
endif()

# Both are headers alone, so they work with whichever version of the other library the host has.
stint_add_header_component(testing GTest::gmock)
stint_add_header_component(prometheus prometheus-cpp::core)

add_subdirectory(cuda)
add_subdirectory(integrations)

if(STINT_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
