cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES CXX)

if(STINT_URL)
  include(FetchContent)
  FetchContent_Declare(Stint GIT_REPOSITORY "${STINT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Stint)
else()
  find_package(Stint 0.1 REQUIRED)
endif()

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE stint::stint)
target_link_options(consumer PRIVATE LINKER:--as-needed LINKER:--gc-sections)
