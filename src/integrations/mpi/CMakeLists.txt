# The component stint::mpi.

option(STINT_WITH_MPI "Build stint::mpi if MPI is found" ON)

if(STINT_IS_SANITIZED)
  message(STATUS "Stint: no stint::mpi, since MPI itself is not sanitised")
  return()
endif()
if(STINT_WITH_MPI AND NOT MPI_CXX_FOUND)
  set(MPI_CXX_SKIP_MPICXX ON)  # The C interface is all that it uses.
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
endif()
if(NOT STINT_WITH_MPI OR NOT MPI_CXX_FOUND)  # Its target is there even when MPI is not.
  message(STATUS "Stint: no stint::mpi, which needs STINT_WITH_MPI and MPI 3 (libopenmpi-dev)")
  return()
endif()
message(STATUS "Stint: stint::mpi, with MPI ${MPI_CXX_VERSION}")

stint_add_component(mpi mpi.cc)
target_link_libraries(stint_mpi PUBLIC MPI::MPI_CXX)
stint_keep_optimised(stint_mpi)
