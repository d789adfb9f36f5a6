# Makes a wheel stand alone: it carries every library that it needs, but those of C and C++.

set_target_properties(stint PROPERTIES INSTALL_RPATH "$ORIGIN")
set_target_properties(stint_command PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(FILES python/_stint_command.py DESTINATION .)

# A wheel holds no links, so each library is one file, named as programs ask for it.
foreach(target stint stint_cuda)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
endforeach()

install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES
       EXECUTABLES "$<TARGET_FILE:stint_command>" LIBRARIES "$<TARGET_FILE:stint>"
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+])[.]so"
       RESOLVED_DEPENDENCIES_VAR libraries)
  foreach(library ${libraries})
    get_filename_component(name "${library}" NAME)
    get_filename_component(file "${library}" REALPATH)
    file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/stint/lib" RENAME "${name}")
  endforeach()
]])
