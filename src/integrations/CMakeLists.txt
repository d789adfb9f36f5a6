add_subdirectory(mpi)
add_subdirectory(torch)

# A header alone, which links no LLVM: a second copy beside the host's would end the process.
stint_add_header_component(llvm)

include("${PROJECT_SOURCE_DIR}/cmake/Llvm.cmake")
if(NOT STINT_WITH_LLVM OR NOT TARGET stint_llvm_headers)
  message(STATUS "Stint: no plug-in for clang and opt, which needs STINT_WITH_LLVM and LLVM's headers")
  return()
endif()
if(STINT_IS_SANITIZED)
  message(STATUS "Stint: no plug-in for clang and opt, which could not load a sanitised one")
  return()
endif()
message(STATUS "Stint: the plug-in for clang and opt, with LLVM ${STINT_LLVM_VERSION}")

add_library(stint_llvm_plugin MODULE llvm_plugin.cc)
add_library(stint::llvm_plugin ALIAS stint_llvm_plugin)
target_link_libraries(stint_llvm_plugin PRIVATE stint_llvm stint_llvm_headers)
target_compile_definitions(stint_llvm_plugin PRIVATE STINT_VERSION="${PROJECT_VERSION}")
target_compile_options(stint_llvm_plugin PRIVATE -fno-rtti)  # The host's LLVM may have none.
set_target_properties(stint_llvm_plugin PROPERTIES OUTPUT_NAME stint_llvm EXPORT_NAME llvm_plugin
                                                   INSTALL_RPATH "$ORIGIN" UNITY_BUILD OFF
                                                   EXCLUDE_FROM_ALL FALSE)
stint_keep_optimised(stint_llvm_plugin)
set_property(GLOBAL APPEND PROPERTY STINT_COMPONENTS llvm_plugin)
