add_library(trainer OBJECT trainer.cc)
target_include_directories(trainer PUBLIC ..)
target_link_libraries(trainer PUBLIC stint::torch PRIVATE stint_libtorch)
stint_optimise(trainer RELEASE 1)  # The work is libtorch's.
set_target_properties(trainer PROPERTIES UNITY_BUILD OFF)

add_executable(train main.cc)
target_link_libraries(train PRIVATE trainer)
