# The example programs, run as a user runs them.
add_test(NAME first_program COMMAND first_program)
add_test(NAME own_kernel COMMAND own_kernel)
if(TARGET nanovdb_grid)
  add_test(NAME nanovdb_grid COMMAND nanovdb_grid)
endif()
set_tests_properties(first_program PROPERTIES SKIP_RETURN_CODE 77)

marchkit_program(example_tests main.cpp)
target_link_libraries(example_tests PRIVATE marchkit_example_io doctest::doctest nlohmann_json::nlohmann_json)
target_compile_definitions(example_tests PRIVATE CAPTURES="${CMAKE_CURRENT_SOURCE_DIR}/../inputs")

foreach(name render_volume render_cloud reconstruct_ct train_nerf)
  string(TOUPPER ${name} macro)
  target_sources(example_tests PRIVATE ${name}.cpp)
  target_compile_definitions(example_tests PRIVATE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(example_tests ${name})
  foreach(suite ${name} ${name}_gpu)
    add_test(NAME ${suite} COMMAND example_tests --test-suite=${suite})
    # OpenMP's spinning threads make many short loops slow on a busy machine.
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endforeach()
  set_tests_properties(${name}_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: no GPU" LABELS gpu)
endforeach()
