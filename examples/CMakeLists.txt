# The examples.
add_subdirectory(io)
