marchkit_program(marchkit_bench main.cu workload.cpp cell_rows.cu channel_rows.cu composite_rows.cu cub_rows.cu
                 grid_rows.cu march_rows.cu march_variant_rows.cu render_rows.cu segment_rows.cu training_rows.cu)
target_link_libraries(marchkit_bench PRIVATE benchmark::benchmark)

# Every row checks its own output, so a small run is a test.
add_test(NAME bench.rows COMMAND marchkit_bench --device cpu --scale 0.002
         "--benchmark_filter=-^cpu/(rays/|grids/.*/(128|512)-)")
set_tests_properties(bench.rows PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
