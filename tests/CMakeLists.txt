# The tests.
add_subdirectory(field)
