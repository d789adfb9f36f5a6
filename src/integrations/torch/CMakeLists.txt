# Operators need no libtorch to build, and are in the main library. stint::torch adds shapes and
# memory. The library that `stint run --torch` preloads chooses between the two.

target_sources(stint_runtime PRIVATE libtorch_calls.cc operators.cc steps.cc trial.cc)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(BUILD_SHARED_LIBS AND NOT STINT_IS_SANITIZED)
  add_library(stint_preload MODULE preload.cc)
  target_compile_features(stint_preload PRIVATE cxx_std_17)
  target_include_directories(stint_preload PRIVATE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
  target_compile_definitions(stint_preload PRIVATE STINT_LIBRARY="$<TARGET_SONAME_FILE_NAME:stint>")
  target_compile_options(stint_preload PRIVATE -fno-exceptions -O2)
  target_link_options(stint_preload PRIVATE LINKER:--as-needed)
  target_link_libraries(stint_preload PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
  set_target_properties(stint_preload PROPERTIES BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN")
  add_dependencies(stint_preload stint)
  if(STINT_INSTALL)
    install(TARGETS stint_preload DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT base)
  endif()
endif()

option(STINT_WITH_TORCH "Build stint::torch if libtorch is found" ON)
if(STINT_WITH_TORCH)
  # Not find_package(Torch), which changes the flags of the whole build and may demand CUDA.
  find_path(STINT_TORCH_INCLUDE_DIR ATen/record_function.h)
  find_library(STINT_TORCH_LIBRARY torch_cpu)
endif()
if(NOT STINT_WITH_TORCH OR NOT STINT_TORCH_INCLUDE_DIR OR NOT STINT_TORCH_LIBRARY)
  message(STATUS "Stint: no stint::torch, which needs STINT_WITH_TORCH and libtorch")
  return()
endif()
if(STINT_IS_SANITIZED)
  message(STATUS "Stint: no stint::torch, since libtorch is not sanitised")
  return()
endif()

get_filename_component(libtorch_dir "${STINT_TORCH_LIBRARY}" DIRECTORY)
file(REAL_PATH "${STINT_TORCH_LIBRARY}" libtorch)
set(libraries "${STINT_TORCH_LIBRARY}" "${libtorch_dir}/libc10.so")
message(STATUS "Stint: stint::torch, with ${libtorch}")

add_library(stint_libtorch INTERFACE)
target_include_directories(stint_libtorch SYSTEM INTERFACE "${STINT_TORCH_INCLUDE_DIR}")
# RecordFunction has another layout without it, and libtorch was built with it.
target_compile_definitions(stint_libtorch INTERFACE NDEBUG)
target_link_libraries(stint_libtorch INTERFACE ${libraries})
file(STRINGS "${STINT_TORCH_INCLUDE_DIR}/ATen/ATen.h" demands_cxx20 REGEX "__cplusplus < 202002L")
if(demands_cxx20)
  target_compile_features(stint_libtorch INTERFACE cxx_std_20)
endif()

stint_add_component(torch input_shapes.cc tensor_hooks.cc tensor_memory.cc)
target_link_libraries(stint_torch PRIVATE $<BUILD_INTERFACE:stint_libtorch> ${libraries} Threads::Threads)
target_compile_options(stint_torch PRIVATE -fno-plt)
set_target_properties(stint_torch PROPERTIES INSTALL_RPATH "$ORIGIN;${libtorch_dir}")
stint_keep_optimised(stint_torch)

if(TARGET stint_preload)
  get_filename_component(libtorch_name "${libtorch}" NAME)
  file(SIZE "${libtorch}" libtorch_bytes)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${libtorch}")
  target_compile_definitions(stint_preload PRIVATE
    STINT_LIBTORCH_NAME="${libtorch_name}"
    STINT_LIBTORCH_BYTES=${libtorch_bytes}
    STINT_TORCH_COMPONENT="$<TARGET_SONAME_FILE_NAME:stint_torch>")
  add_dependencies(stint_preload stint_torch)
endif()
