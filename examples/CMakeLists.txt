# The examples.
add_subdirectory(io)

marchkit_program(first_program first_program.cu)
marchkit_program(doctor doctor.cu)

marchkit_program(first_render tutorial/1_first_render.cu)
marchkit_program(grid_skipping tutorial/2_grid_skipping.cu)
marchkit_program(fit_volume tutorial/3_fit_volume.cu)
marchkit_program(own_kernel tutorial/4_own_kernel.cu)

find_path(MARCHKIT_NANOVDB_INCLUDE_DIR nanovdb/NanoVDB.h)
if(MARCHKIT_NANOVDB_INCLUDE_DIR)
  marchkit_program(nanovdb_grid nanovdb_grid.cu nanovdb_ball.cpp)
  target_include_directories(nanovdb_grid SYSTEM PRIVATE ${MARCHKIT_NANOVDB_INCLUDE_DIR})
  find_package(Threads REQUIRED)
  target_link_libraries(nanovdb_grid PRIVATE Threads::Threads)
else()
  message(STATUS "marchkit: the nanovdb_grid example is off for lack of NanoVDB (libnanovdb-dev)")
endif()

# Command lines are parsed in .cpp files, because CLI11 is slow to compile, and slower with nvcc.
foreach(name render_volume render_cloud reconstruct_ct)
  marchkit_program(${name} ${name}/main.cu ${name}/options.cpp)
  target_link_libraries(${name} PRIVATE marchkit_example_io CLI11::CLI11)
endforeach()

marchkit_program(train_nerf train_nerf/main.cu train_nerf/options.cpp train_nerf/results.cpp
                 train_nerf/scene.cpp train_nerf/settings.cpp)
target_link_libraries(train_nerf PRIVATE marchkit_example_io CLI11::CLI11 nlohmann_json::nlohmann_json)

if(NOT MSVC)
  set_source_files_properties(render_volume/options.cpp render_cloud/options.cpp reconstruct_ct/options.cpp
                              train_nerf/options.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
