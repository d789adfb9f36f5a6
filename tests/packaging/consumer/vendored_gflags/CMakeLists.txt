# Stands in for gflags' source as a subproject, which builds a static library in the namespace
# `gflags`. This renames the system's to that, and hides it from other modules too.

find_path(GFLAGS_HEADERS gflags/gflags.h REQUIRED)
set(here "${CMAKE_CURRENT_BINARY_DIR}")
foreach(header gflags.h gflags_declare.h)
  file(READ "${GFLAGS_HEADERS}/gflags/${header}" text)
  string(REPLACE "GFLAGS_NAMESPACE google" "GFLAGS_NAMESPACE gflags" text "${text}")
  file(WRITE "${here}/gflags/${header}" "${text}")
endforeach()
file(WRITE "${here}/gflags/gflags_gflags.h" "")

execute_process(COMMAND "${CMAKE_NM}" --format=just-symbols "${STATIC_GFLAGS}"
                COMMAND sed -n "s/.*6google.*/& &/; s/6google\\([^ ]*\\)$/6gflags\\1/p"
                COMMAND sort -u OUTPUT_FILE "${here}/names" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${CMAKE_OBJCOPY}" "--redefine-syms=${here}/names" "${STATIC_GFLAGS}"
                        "${here}/libgflags.a" COMMAND_ERROR_IS_FATAL ANY)

add_library(gflags INTERFACE)
add_library(gflags::gflags ALIAS gflags)
target_include_directories(gflags SYSTEM INTERFACE "${here}")
target_link_libraries(gflags INTERFACE "${here}/libgflags.a")
target_link_options(gflags INTERFACE LINKER:--exclude-libs,libgflags.a)
