marchkit_program(field_tests main.cu cpu_tests.cpp gpu_tests.cu)
target_link_libraries(field_tests PRIVATE doctest::doctest)

add_test(NAME field_cpu COMMAND field_tests cpu)
add_test(NAME field_gpu COMMAND field_tests gpu)
set_tests_properties(field_gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
# OpenMP's spinning threads make these many short loops 20 times slower on a busy machine.
set_tests_properties(field_cpu PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
