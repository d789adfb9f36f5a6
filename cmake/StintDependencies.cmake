# Finds what the library links, for Stint's own build and for users of the static library.
# Each dependency becomes a target stint::needs_NAME. STINT_MISSING_DEPENDENCIES lists the rest.

set(STINT_MISSING_DEPENDENCIES "")

# Prefers a target that the host project has, then a CMake package, then pkg-config.
function(stint_find_dependency name)
  cmake_parse_arguments(ARG "" "MODULE;DEBIAN" "TARGETS" ${ARGN})
  if(TARGET stint::needs_${name})
    return()
  endif()

  foreach(step host package pkg_config)
    if(step STREQUAL "package")
      find_package(${name} CONFIG QUIET)
    elseif(step STREQUAL "pkg_config")
      find_package(PkgConfig QUIET)
      if(PKG_CONFIG_FOUND)
        pkg_check_modules(STINT_${name} QUIET IMPORTED_TARGET ${ARG_MODULE})
      endif()
    endif()
    foreach(target ${ARG_TARGETS} PkgConfig::STINT_${name})
      if(TARGET ${target})
        add_library(stint::needs_${name} INTERFACE IMPORTED)
        target_link_libraries(stint::needs_${name} INTERFACE ${target})
        return()
      endif()
    endforeach()
  endforeach()

  list(APPEND STINT_MISSING_DEPENDENCIES "${name} (on Debian and Ubuntu: ${ARG_DEBIAN})")
  set(STINT_MISSING_DEPENDENCIES "${STINT_MISSING_DEPENDENCIES}" PARENT_SCOPE)
endfunction()

find_package(Threads REQUIRED)
stint_find_dependency(fmt MODULE fmt DEBIAN libfmt-dev TARGETS fmt::fmt)
stint_find_dependency(utf8proc MODULE libutf8proc DEBIAN libutf8proc-dev TARGETS utf8proc::utf8proc)
stint_find_dependency(zstd MODULE libzstd DEBIAN libzstd-dev
                      TARGETS zstd::libzstd_shared zstd::libzstd zstd::libzstd_static)
