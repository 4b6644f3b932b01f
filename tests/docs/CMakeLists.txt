set(FRAGMENTS ${CMAKE_CURRENT_BINARY_DIR})
include(extract.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${root}/README.md
             ${root}/examples/first_program.cu ${lessons})

add_library(doc_samples OBJECT)
marchkit_sources(doc_samples samples.cu)
target_include_directories(doc_samples PRIVATE ${FRAGMENTS})

# These run their samples too.
foreach(name network_step extension_samples)
  marchkit_program(${name} ${name}.cu)
  target_include_directories(${name} PRIVATE ${FRAGMENTS})
  target_link_libraries(${name} PRIVATE marchkit_test_main)
  add_test(NAME ${name} COMMAND ${name} --test-suite-exclude=gpu)
  add_test(NAME ${name}.gpu COMMAND ${name} --test-suite=gpu)
  set_tests_properties(${name}.gpu PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# The tutorial's programs check their own results. tests/examples runs the fourth, own_kernel.
if(TARGET first_render)
  foreach(name first_render grid_skipping fit_volume)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endforeach()
endif()
