# What every program of this repository is built with. None of it is exported.
add_library(marchkit_development INTERFACE)
target_link_libraries(marchkit_development INTERFACE marchkit::marchkit)
target_include_directories(marchkit_development INTERFACE ${PROJECT_SOURCE_DIR})

if(MSVC)
  set(host_flags /W3 /bigobj $<$<BOOL:${MARCHKIT_WERROR}>:/WX>)
else()
  set(host_flags -Wall -Wextra -Wshadow $<$<BOOL:${MARCHKIT_WERROR}>:-Werror>)
endif()

if(MARCHKIT_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(marchkit_development INTERFACE OpenMP::OpenMP_CXX)
    separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
  endif()
endif()

target_compile_options(marchkit_development INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")
if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
  set(cuda_flags "-Xcompiler=$<JOIN:${host_flags};${openmp_flags},$<COMMA>>"
                 $<$<BOOL:${MARCHKIT_WERROR}>:-Werror=all-warnings>)
else()
  set(cuda_flags ${host_flags})
endif()
target_compile_options(marchkit_development INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")

# Adds sources to a target. Without a CUDA compiler, .cu files are compiled as C++; they guard their
# GPU parts with __CUDACC__.
function(marchkit_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE marchkit_development)
  set(cuda_sources ${ARGN})
  list(FILTER cuda_sources INCLUDE REGEX "\\.cu$")
  if(cuda_sources AND NOT MARCHKIT_HAVE_CUDA)
    set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

function(marchkit_program target)
  add_executable(${target})
  marchkit_sources(${target} ${ARGN})
endfunction()
