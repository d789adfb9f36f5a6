# Programs that use Stint from outside its checkout.
#   STINT_URL  fetches Stint from there, in place of finding it
#   HOSTS      adds the hosts with flags, logs and stacks of their own
#   LINKED     a program for each of these components
cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES CXX)

find_library(STATIC_GFLAGS libgflags.a REQUIRED)
add_subdirectory(vendored_gflags)

if(STINT_URL)
  include(FetchContent)
  FetchContent_Declare(Stint GIT_REPOSITORY "${STINT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Stint)  # Which calls add_subdirectory.
else()
  find_package(Stint 0.1 REQUIRED)
endif()
add_link_options(LINKER:--as-needed LINKER:--gc-sections)

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE stint::stint stint::testing stint::prometheus stint::llvm)

foreach(component ${LINKED})
  file(GLOB uses uses_${component}.cc)
  add_executable(${component}_consumer main.cc ${uses})
  target_link_libraries(${component}_consumer PRIVATE stint::${component})
endforeach()

if(NOT HOSTS)
  return()
endif()

function(host name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE stint::stint ${ARGN})
endfunction()

find_library(SHARED_GFLAGS libgflags.so REQUIRED)
find_library(SHARED_GLOG libglog.so REQUIRED)
find_library(STATIC_GLOG libglog.a REQUIRED)
host(small_stack small_stack.cc pthread)
host(shared_gflags flags_host.cc "${SHARED_GFLAGS}")
host(static_gflags flags_host.cc "${STATIC_GFLAGS}")
host(hidden_gflags flags_host.cc "${STATIC_GFLAGS}" -Wl,--exclude-libs,libgflags.a)
host(uses_vendored_gflags flags_host.cc gflags::gflags)
host(shared_glog flags_host.cc "${SHARED_GLOG}" "${SHARED_GFLAGS}")
host(static_glog flags_host.cc "${STATIC_GLOG}" "${STATIC_GFLAGS}" unwind -Wl,--exclude-libs,ALL)
host(unloads_glog unloads_glog.cc dl)

add_library(glog_plugin MODULE flags_host.cc)
target_link_libraries(glog_plugin PRIVATE stint::stint "${SHARED_GLOG}" "${SHARED_GFLAGS}")
set_property(TARGET shared_glog static_glog glog_plugin PROPERTY COMPILE_DEFINITIONS WITH_GLOG)
