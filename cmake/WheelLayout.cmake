# In a wheel, the prefix is site-packages, and all of Stint goes inside the Python package.

set(CMAKE_INSTALL_BINDIR stint/bin)
set(CMAKE_INSTALL_LIBDIR stint/lib)
set(CMAKE_INSTALL_INCLUDEDIR stint/include)
set(CMAKE_INSTALL_DATAROOTDIR stint/share)
set(STINT_INSTALL_PYTHONDIR . CACHE STRING "")

# A process has one library of each name. If Stint brought its own libzstd.so.1, other modules
# would get that in place of the one that they were built for. So these go inside libstint.
foreach(name zstd utf8proc)
  find_library(STINT_STATIC_${name} lib${name}.a)
  find_path(STINT_STATIC_${name}_HEADERS ${name}.h)
  if(STINT_STATIC_${name} AND STINT_STATIC_${name}_HEADERS)
    add_library(stint::needs_${name} INTERFACE IMPORTED)
    target_include_directories(stint::needs_${name} INTERFACE "${STINT_STATIC_${name}_HEADERS}")
    target_link_libraries(stint::needs_${name} INTERFACE "${STINT_STATIC_${name}}")
    add_link_options(LINKER:--exclude-libs,lib${name}.a)
  endif()
endforeach()

# Unlike a RUNPATH, an RPATH also serves the libraries that the bundled ones need.
add_link_options(LINKER:--disable-new-dtags)
