cmake_minimum_required(VERSION 3.22)
project(marchkit_torch LANGUAGES CXX)

set(MARCHKIT_CUDA AUTO CACHE STRING "Build the GPU code: ON, OFF or AUTO")
option(MARCHKIT_WERROR "Treat warnings as errors" OFF)

# The source distribution carries the library in a folder of its own.
set(root ${CMAKE_CURRENT_SOURCE_DIR}/library)
if(NOT EXISTS ${root}/CMakeLists.txt)
  get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
endif()
add_subdirectory(${root} marchkit)

# Naming the compiler spares the search for it a trial build, which takes seconds.
find_program(nvcc nvcc NO_CACHE)
if(nvcc AND NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX}
   AND NOT CMAKE_GENERATOR MATCHES "Visual Studio")
  set(CMAKE_CUDA_COMPILER ${nvcc})
endif()
include(${root}/cmake/cuda.cmake)

# Many small files, so that they compile side by side.
file(GLOB sources CONFIGURE_DEPENDS native/*.cu)
add_library(marchkit_torch MODULE ${sources})
target_link_libraries(marchkit_torch PRIVATE marchkit::marchkit)
set_target_properties(marchkit_torch PROPERTIES
  PREFIX "" OUTPUT_NAME libmarchkit
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  CUDA_RUNTIME_LIBRARY Static)
if(WIN32)
  set_target_properties(marchkit_torch PROPERTIES SUFFIX .dll)
else()
  set_target_properties(marchkit_torch PROPERTIES SUFFIX .so)
endif()

if(NOT MARCHKIT_HAVE_CUDA)
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
elseif(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.1)
  # These have kernels for each number of channels, and the whole build would wait for them.
  file(GLOB largest native/composite_raw_*.cu)
  set_source_files_properties(${largest} PROPERTIES COMPILE_OPTIONS --split-compile=0)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # PyTorch brings its own CUDA runtime, perhaps of another version: keep ours private.
  target_link_options(marchkit_torch PRIVATE LINKER:--exclude-libs,ALL)
endif()
if(MARCHKIT_WERROR AND NOT MSVC)
  target_compile_options(marchkit_torch PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Wshadow,-Werror>")
endif()

install(TARGETS marchkit_torch LIBRARY DESTINATION marchkit_torch)

# A folder for each version of nerfacc, which answers to that name when it is on Python's path. See _alias.py.
# The metadata has its older form, since a wheel leaves out every .dist-info but its own.
foreach(version 0.3.3 0.3.5 0.5.2 0.5.3)
  configure_file(alias/__init__.py.in aliases/${version}/nerfacc/__init__.py @ONLY)
  configure_file(alias/PKG-INFO.in aliases/${version}/nerfacc-${version}.egg-info/PKG-INFO @ONLY)
endforeach()
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/aliases/ DESTINATION marchkit_torch/aliases)
