# The examples' file readers, and the run scripts.
marchkit_program(io_tests main.cpp dataset.cpp image.cpp npy.cpp nrrd.cpp)
target_link_libraries(io_tests PRIVATE marchkit_example_io doctest::doctest JPEG::JPEG ZLIB::ZLIB)
target_compile_definitions(io_tests PRIVATE CAPTURES="${CMAKE_CURRENT_SOURCE_DIR}/../inputs")
add_test(NAME io_tests COMMAND io_tests)

if(CMAKE_HOST_SYSTEM_NAME STREQUAL "Linux")
  add_test(NAME run_scripts COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run_scripts.sh)
endif()
