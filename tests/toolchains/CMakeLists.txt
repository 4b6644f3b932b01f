# The other files here are built by .ci/stages, with compilers and flags of their own.
if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND MARCHKIT_HAVE_CUDA)
  marchkit_program(wrong_architecture wrong_architecture.cu)
  # Machine code and no PTX, so no other GPU can run it.
  set_target_properties(wrong_architecture PROPERTIES CUDA_ARCHITECTURES 75-real)
  add_test(NAME wrong_architecture COMMAND wrong_architecture)
  set_tests_properties(wrong_architecture PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endif()

if(TARGET doctor)
  marchkit_program(expected_verdict expected_verdict.cu)
  add_test(NAME doctor COMMAND ${CMAKE_COMMAND} -DDOCTOR=$<TARGET_FILE:doctor>
           -DEXPECTED=$<TARGET_FILE:expected_verdict> -P ${CMAKE_CURRENT_SOURCE_DIR}/doctor.cmake)
endif()
