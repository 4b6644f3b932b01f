# Spoils a case in each way that reference_cases must notice.
set(source ${CMAKE_CURRENT_LIST_DIR}/cases/march.far_plane_inside_a_cell)
set(case ${WORK}/march.spoiled)

function(expect_failure message)
  execute_process(COMMAND ${PROGRAM} ${WORK} RESULT_VARIABLE code OUTPUT_VARIABLE text ERROR_VARIABLE text)
  if(NOT code MATCHES "^[12]$" OR NOT text MATCHES "${message}")
    message(FATAL_ERROR "Expected a failure that says '${message}', but got ${code}:\n${text}")
  endif()
  file(REMOVE_RECURSE ${WORK})
  file(COPY ${source}/ DESTINATION ${case} NO_SOURCE_PERMISSIONS)
endfunction()

file(REMOVE_RECURSE ${WORK})
file(MAKE_DIRECTORY ${WORK})
expect_failure("holds no case folders")

file(REMOVE ${case}/out_t_ends.npy)
expect_failure("out_t_ends.npy: is missing")

configure_file(${source}/out_t_starts.npy ${case}/out_t_ends.npy COPYONLY)
expect_failure("out_t_ends.npy: got 1.25, expected 1,")

configure_file(${source}/out_t_ends.npy ${case}/out_extra.npy COPYONLY)
expect_failure("out_extra.npy: is not an output")

file(RENAME ${case} ${WORK}/walk.spoiled)
expect_failure("unknown operation 'walk'")
