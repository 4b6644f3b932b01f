set(FRAGMENTS ${CMAKE_CURRENT_BINARY_DIR})
include(extract.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${root}/README.md
             ${root}/examples/first_program.cu ${lessons})

add_library(doc_samples OBJECT)
marchkit_sources(doc_samples samples.cu)
target_include_directories(doc_samples PRIVATE ${FRAGMENTS})

marchkit_program(network_step network_step.cu)
target_include_directories(network_step PRIVATE ${FRAGMENTS})
target_link_libraries(network_step PRIVATE marchkit_test_main)
add_test(NAME network_step COMMAND network_step --test-suite-exclude=gpu)
add_test(NAME network_step.gpu COMMAND network_step --test-suite=gpu)
set_tests_properties(network_step.gpu PROPERTIES SKIP_RETURN_CODE 77)

# The tutorial's programs check their own results. tests/examples runs the fourth, own_kernel.
if(TARGET first_render)
  foreach(name first_render grid_skipping fit_volume)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endforeach()
endif()
