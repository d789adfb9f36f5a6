add_executable(pipeline pipeline.cc)
target_link_libraries(pipeline PRIVATE stint::stint stint::needs_zstd Threads::Threads)
