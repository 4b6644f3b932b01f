set(FRAGMENTS ${CMAKE_CURRENT_BINARY_DIR})
include(extract.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${root}/README.md
             ${root}/examples/first_program.cu)

add_library(doc_samples OBJECT)
marchkit_sources(doc_samples samples.cu)
target_include_directories(doc_samples PRIVATE ${FRAGMENTS})
