# The example programs, run as a user runs them.
add_test(NAME first_program COMMAND first_program)
add_test(NAME own_kernel COMMAND own_kernel)
if(TARGET nanovdb_grid)
  add_test(NAME nanovdb_grid COMMAND nanovdb_grid)
endif()
set_tests_properties(first_program PROPERTIES SKIP_RETURN_CODE 77)

marchkit_program(example_tests main.cpp render_volume.cpp train_nerf.cpp)
target_link_libraries(example_tests PRIVATE marchkit_example_io doctest::doctest nlohmann_json::nlohmann_json)
target_compile_definitions(example_tests PRIVATE
  RENDER_VOLUME="$<TARGET_FILE:render_volume>" TRAIN_NERF="$<TARGET_FILE:train_nerf>")
add_dependencies(example_tests render_volume train_nerf)

foreach(suite render_volume render_volume_gpu train_nerf train_nerf_gpu)
  add_test(NAME ${suite} COMMAND example_tests --test-suite=${suite})
  # OpenMP's spinning threads make many short loops slow on a busy machine.
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endforeach()
set_tests_properties(render_volume_gpu train_nerf_gpu PROPERTIES
  SKIP_REGULAR_EXPRESSION "skipped: no GPU" LABELS gpu)
