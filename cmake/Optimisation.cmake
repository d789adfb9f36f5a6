# Compiling tests takes longer than running them, so only the code that they keep busy is optimised.

# Sets the -O level of a target, or with DIRECTORY of the targets that follow, for each kind of build
# that is named. Other builds, such as Debug, keep their own.
#   stint_optimise(TARGET_NAME|DIRECTORY [RELEASE n] [ASAN n] [TSAN n])
function(stint_optimise target)
  cmake_parse_arguments(LEVEL "" "RELEASE;ASAN;TSAN" "" ${ARGN})
  if(STINT_FINDS_RACES)
    set(level "${LEVEL_TSAN}")
  elseif(STINT_IS_SANITIZED)
    set(level "${LEVEL_ASAN}")
  elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
    set(level "${LEVEL_RELEASE}")
  endif()
  if("${level}" STREQUAL "")
    return()
  endif()
  if(target STREQUAL "DIRECTORY")
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O${level}>)
  elseif(TARGET ${target})
    target_compile_options(${target} PRIVATE -O${level})
  endif()
endfunction()
