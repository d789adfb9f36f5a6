# Install rules, the CMake and pkg-config packages, and CPack's archive and Debian packages.

include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME base)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Stint")
if(BUILD_SHARED_LIBS)
  set(STINT_IS_STATIC FALSE)
  set(STINT_PC_LIBS "\${libdir}/stint_join.o")
  install(FILES $<TARGET_OBJECTS:stint_join> DESTINATION "${CMAKE_INSTALL_LIBDIR}" RENAME stint_join.o)
else()
  set(STINT_IS_STATIC TRUE)
  set(STINT_PC_REQUIRES "fmt libutf8proc libzstd")
  set(STINT_PC_LIBS "-lstdc++ -lm -pthread -ldl -Wl,-z,nodelete")
endif()

install(TARGETS stint EXPORT StintTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/stint TYPE INCLUDE)
install(FILES LICENSE README.md DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/stint")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/stint")
if(TARGET stint_command)
  install(TARGETS stint_command)
endif()

if(TARGET stint_inject)
  install(TARGETS stint_inject DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

# Each has a file of its own, so that a user who lacks what one needs can still use the rest.
get_property(STINT_COMPONENTS GLOBAL PROPERTY STINT_COMPONENTS)
# One that links a large library is also a package of its own.
foreach(name ${STINT_COMPONENTS})
  set(package base)
  if(name MATCHES "^(cuda|mpi|torch)$")
    set(package ${name})
    list(APPEND extra_packages ${name})
  endif()
  install(TARGETS stint_${name} EXPORT StintTargets_${name}
          DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT ${package})
  install(EXPORT StintTargets_${name} NAMESPACE stint:: DESTINATION "${package_dir}" COMPONENT ${package})
endforeach()

install(EXPORT StintTargets NAMESPACE stint:: DESTINATION "${package_dir}")
configure_package_config_file(cmake/StintConfig.cmake.in StintConfig.cmake
                              INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(StintConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/StintConfig.cmake"
              "${PROJECT_BINARY_DIR}/StintConfigVersion.cmake" cmake/StintDependencies.cmake
        DESTINATION "${package_dir}")

# Its paths are relative to itself, so an unpacked archive works wherever it lands.
set(pc_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH STINT_PC_TO_PREFIX "${pc_dir}" "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH STINT_PC_TO_INCLUDE "${pc_dir}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/stint.pc.in stint.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/stint.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR "TGZ;DEB")
  set(CPACK_PACKAGE_NAME stint)
  set(CPACK_PACKAGE_CONTACT "The Stint project")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_PACKAGE_FILE_NAME "stint-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/;/build/")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_BASE_PACKAGE_NAME stint)
  set(CPACK_DEBIAN_BASE_DESCRIPTION "The library, its headers and the stint command.")
  if(STINT_IS_STATIC)
    set(CPACK_DEBIAN_BASE_PACKAGE_DEPENDS "libfmt-dev, libutf8proc-dev, libzstd-dev")
  endif()
  foreach(name ${extra_packages})
    string(TOUPPER ${name} NAME)
    set(CPACK_DEBIAN_${NAME}_DESCRIPTION "The component stint::${name}.")
    set(CPACK_DEBIAN_${NAME}_PACKAGE_DEPENDS "stint (= ${PROJECT_VERSION})")
    set(CPACK_DEBIAN_${NAME}_PACKAGE_REPLACES stint)  # The first release had it all in one.
  endforeach()
  # A distribution's Python looks for packages in a place of its own, so the wheel serves that.
  get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
  list(REMOVE_ITEM CPACK_COMPONENTS_ALL python)
  include(CPack)
endif()
