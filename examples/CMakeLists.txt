# The examples.
add_subdirectory(io)

marchkit_program(first_program first_program.cu)
marchkit_program(own_kernel own_kernel.cu)

# Command lines are parsed in .cpp files, because CLI11 is slow to compile, and slower with nvcc.
marchkit_program(render_volume render_volume/main.cu render_volume/options.cpp)
target_link_libraries(render_volume PRIVATE marchkit_example_io CLI11::CLI11)
if(NOT MSVC)
  set_source_files_properties(render_volume/options.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
