# The tests.
add_subdirectory(field)

if(TARGET marchkit_example_io)
  add_subdirectory(io)
  add_subdirectory(fuzz)
endif()
