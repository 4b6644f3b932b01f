marchkit_program(reference_cases main.cu marching.cu compositing.cu scans.cu proposals.cu volumes.cu)
target_link_libraries(reference_cases PRIVATE marchkit_test_backends)
set_target_properties(reference_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME reference.cases COMMAND reference_cases ${CMAKE_CURRENT_SOURCE_DIR}/cases)
add_test(NAME reference.failures
         COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:reference_cases>
                 -DWORK=${CMAKE_CURRENT_BINARY_DIR}/spoiled -P ${CMAKE_CURRENT_SOURCE_DIR}/failures.cmake)
set_tests_properties(reference.cases reference.failures PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
