file(GLOB rows CONFIGURE_DEPENDS *_rows.cu)
marchkit_program(marchkit_bench main.cu workload.cpp ${rows})
target_link_libraries(marchkit_bench PRIVATE benchmark::benchmark)
if(TARGET marchkit_example_io)
  target_link_libraries(marchkit_bench PRIVATE marchkit_example_io)
  set_source_files_properties(workload.cpp PROPERTIES COMPILE_DEFINITIONS BENCH_READS_NRRD)
endif()

# Every row checks its own output, so a small run is a test.
add_test(NAME bench.rows COMMAND marchkit_bench --device cpu --scale 0.002
         "--benchmark_filter=-^cpu/(rays/|grids/.*/(128|512)-)")
set_tests_properties(bench.rows PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
