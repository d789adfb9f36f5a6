# The Python package. The build folder has it in the same place as an installation does.

find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND OR NOT BUILD_SHARED_LIBS OR NOT STINT_BUILD_COMMAND OR STINT_IS_SANITIZED)
  set(needs "Python 3.11 or later with its headers, shared libraries, the command and no sanitizer")
  if(SKBUILD)
    message(FATAL_ERROR "Stint's wheel needs ${needs}")
  endif()
  message(STATUS "Stint: no Python module, which needs ${needs}")
  return()
endif()
message(STATUS "Stint: the Python module, for ${Python_EXECUTABLE}")

set(STINT_INSTALL_PYTHONDIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
    CACHE STRING "Where the Python package goes, relative to the prefix")
set(package "${STINT_INSTALL_PYTHONDIR}/stint")
file(RELATIVE_PATH package_to_bin "${CMAKE_INSTALL_PREFIX}/${package}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH package_to_lib "${CMAKE_INSTALL_PREFIX}/${package}" "${CMAKE_INSTALL_FULL_LIBDIR}")

Python_add_library(stint_python MODULE WITH_SOABI
  extension/arguments.cc
  extension/block_methods.cc
  extension/metrics.cc
  extension/module.cc
  extension/recording.cc
  extension/requests.cc
  extension/scoped_function.cc
  extension/suspension.cc
  extension/scope.cc)
target_link_libraries(stint_python PRIVATE stint)
target_compile_definitions(stint_python PRIVATE STINT_VERSION="${PROJECT_VERSION}"
                                                STINT_PACKAGE_TO_BIN="${package_to_bin}")
target_compile_options(stint_python PRIVATE -fno-plt)
set_target_properties(stint_python PROPERTIES
  OUTPUT_NAME _stint
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${package}"
  INSTALL_RPATH "$ORIGIN/${package_to_lib}"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  PYTHON_EXECUTABLE "${Python_EXECUTABLE}")
stint_keep_optimised(stint_python)
add_dependencies(stint_python stint_command)
add_subdirectory(hooks)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/stint"
     stint/*.py stint/*.pyi stint/py.typed)
foreach(file ${files})
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${package}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/stint/${file}" "${PROJECT_BINARY_DIR}/${package}/${file}" SYMBOLIC)
endforeach()

if(STINT_INSTALL)
  install(TARGETS stint_python DESTINATION "${package}" COMPONENT python)
  install(DIRECTORY stint/ DESTINATION "${package}" COMPONENT python PATTERN __pycache__ EXCLUDE)
endif()
