# Each NAME_test.py here is run by pytest as the test Python.NAME.

get_target_property(python stint_python PYTHON_EXECUTABLE)
file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file ${files})
  string(REGEX REPLACE ".*/(.*)_test.py" "\\1" name "${file}")
  add_test(NAME Python.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" "${python}"
                                       "${PROJECT_BINARY_DIR}/${STINT_INSTALL_PYTHONDIR}" "${file}")
  set_tests_properties(Python.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(Python.torch PROPERTIES LABELS "toolchain;heavy")
