target_sources(stint_bench PRIVATE pass_bench.cc clang_bench.cc)

if(TARGET stint_llvm_plugin AND STINT_CLANG)
  add_library(empty_plugin MODULE EXCLUDE_FROM_ALL empty_plugin.cc)
  target_link_libraries(empty_plugin PRIVATE stint_llvm_headers)
  target_compile_options(empty_plugin PRIVATE -fno-rtti)
  target_compile_definitions(stint_bench PRIVATE
    STINT_CLANG="${STINT_CLANG}"
    STINT_LLVM_PLUGIN="$<TARGET_FILE:stint_llvm_plugin>"
    STINT_EMPTY_PLUGIN="$<TARGET_FILE:empty_plugin>"
    STINT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(stint_bench stint_llvm_plugin empty_plugin)
endif()
