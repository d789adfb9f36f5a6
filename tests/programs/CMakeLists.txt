# Hosts that the tests run as processes of their own.

set(CMAKE_UNITY_BUILD OFF)  # Some depend on the order of their files.
add_custom_target(test_programs)

function(test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE stint::stint Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  add_dependencies(test_programs ${name})
endfunction()

test_program(host host.cc)
target_link_libraries(host PRIVATE stint::needs_gflags stint::needs_glog)
test_program(ending_host ending_host.cc)
target_link_libraries(ending_host PRIVATE stint::needs_glog)
test_program(counters_only counters_only.cc)
test_program(hooked_allocator hooked_allocator.cc)
# These two replace operator new, as does the part of ThreadSanitizer that clang++ always links.
if(STINT_FINDS_RACES AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  foreach(name counters_only hooked_allocator)
    target_link_libraries(${name} PRIVATE --driver-mode=gcc -l:libstdc++.so.6)
  endforeach()
endif()
test_program(lifetime_main_first lifetime_main.cc lifetime_other.cc)
test_program(lifetime_main_last lifetime_other.cc lifetime_main.cc)
test_program(scripted_kernel scripted_kernel.cc)
test_program(memory_load memory_load.cc)
test_program(plugin_host plugin_host.cc)
test_program(plugin_host_without_stint plugin_host.cc)
target_compile_definitions(plugin_host_without_stint PRIVATE STINT_DISABLE)

foreach(name one two)
  add_library(plugin_${name} MODULE plugin.cc)
  target_link_libraries(plugin_${name} PRIVATE stint::stint)
  target_compile_definitions(plugin_${name} PRIVATE PLUGIN_NAME="${name}")
  set_target_properties(plugin_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_dependencies(test_programs plugin_${name})
endforeach()

add_library(wall_clock MODULE wall_clock.cc)
add_dependencies(test_programs wall_clock)
