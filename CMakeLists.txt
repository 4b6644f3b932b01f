cmake_minimum_required(VERSION 3.22)

include(cmake/version.cmake)
project(marchkit VERSION ${MARCHKIT_HEADER_VERSION} LANGUAGES CXX
        DESCRIPTION "Header-only CUDA/C++17 ray-marching primitives")

include(GNUInstallDirs)

add_library(marchkit INTERFACE)
add_library(marchkit::marchkit ALIAS marchkit)
target_include_directories(marchkit INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# cxx_std_17 does not reach .cu files, and either feature breaks a project without its language.
target_compile_features(marchkit INTERFACE
  $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17> $<$<BOOL:$<CUDA_COMPILER_ID>>:cuda_std_17>)

option(MARCHKIT_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
if(MARCHKIT_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
endif()
