file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cu *_test.cpp)
marchkit_program(marchkit_tests ${sources})
target_link_libraries(marchkit_tests PRIVATE marchkit_test_main)

add_test(NAME suite.cpu COMMAND marchkit_tests --test-suite-exclude=warp,gpu*,graph)
foreach(suite warp gpu graph gpu-stress gpu-large)
  add_test(NAME suite.${suite} COMMAND marchkit_tests --test-suite=${suite})
  set_tests_properties(suite.${suite} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(suite.cpu suite.warp PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

add_test(NAME suite.warp-slices COMMAND marchkit_tests --test-suite=warp --source-file=*composite*,*segments*)
set_tests_properties(suite.warp-slices PROPERTIES ENVIRONMENT "OMP_WAIT_POLICY=passive;MARCHKIT_TEST_SLICES=1")

if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
  set_source_files_properties(core/lambda_test.cu PROPERTIES COMPILE_OPTIONS --extended-lambda)
endif()

# A quick build optimises host code only in the files that run long enough to repay it.
if(NOT MARCHKIT_OPTIMISE_KERNELS)
  string(REPLACE "-O1" "-Xcompiler=-Og" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
  list(FILTER sources INCLUDE REGEX "(_property|/depth|/march|/march_cells|/batch_size|/accumulate|/distortion)_test")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
