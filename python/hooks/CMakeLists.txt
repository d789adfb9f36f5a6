# stint._hooks._native. It keeps to Python's stable ABI, so that one `stint run` serves every
# Python from 3.11 on, whichever the rest of the package was built for.

Python_add_library(stint_python_hooks MODULE
  function_events.cc functions.cc interpreter.cc module_paths.cc native.cc torch_calls.cc)
target_link_libraries(stint_python_hooks PRIVATE stint ${CMAKE_DL_LIBS})
target_include_directories(stint_python_hooks PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(stint_python_hooks PRIVATE Py_LIMITED_API=0x030B0000)
target_compile_options(stint_python_hooks PRIVATE -fno-plt)
set_target_properties(stint_python_hooks PROPERTIES
  OUTPUT_NAME _native
  SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${package}/_hooks"
  INSTALL_RPATH "$ORIGIN/../${package_to_lib}"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
stint_keep_optimised(stint_python_hooks)
add_dependencies(stint_python stint_python_hooks stint_preload)

file(RELATIVE_PATH bin_to_package "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_PREFIX}/${package}")
target_compile_definitions(stint_command PRIVATE STINT_BIN_TO_PACKAGE="${bin_to_package}")

# What tensors.py compiles against the installed PyTorch.
set(source "${package}/_hooks/source")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${source}/integrations")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/stint" "${PROJECT_BINARY_DIR}/${source}/stint" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/integrations/torch"
     "${PROJECT_BINARY_DIR}/${source}/integrations/torch" SYMBOLIC)

if(STINT_INSTALL)
  install(TARGETS stint_python_hooks DESTINATION "${package}/_hooks" COMPONENT python)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/stint" DESTINATION "${source}" COMPONENT python)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/src/integrations/torch" DESTINATION "${source}/integrations"
          COMPONENT python FILES_MATCHING REGEX "/(input_shapes|tensor_[a-z]+|operators.h|libtorch_calls.h)[^/]*$")
endif()
