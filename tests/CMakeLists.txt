# Host code is built for the CPU and for the simulated warp, so lighter optimisation saves more time than it
# costs. Device code is unaffected.
string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
string(REPLACE "-O3" "-O1" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

add_subdirectory(support)
add_subdirectory(suite)
add_subdirectory(docs)
add_subdirectory(reference)
add_subdirectory(field)
add_subdirectory(toolchains)

if(TARGET marchkit_example_io)
  add_subdirectory(io)
  add_subdirectory(examples)
  add_subdirectory(fuzz)
endif()
