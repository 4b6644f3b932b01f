# The target marchkit_docs builds the reference site into site/html. No other target needs its tools.
set(oldest_doxygen 1.18)
find_package(Doxygen ${oldest_doxygen} QUIET)
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)

if(DOXYGEN_FOUND AND Python3_FOUND)
  add_custom_target(marchkit_docs
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/docs/site/build_site.py ${PROJECT_BINARY_DIR}/site
            ${DOXYGEN_EXECUTABLE}
    VERBATIM)
else()
  add_custom_target(marchkit_docs
    COMMAND ${CMAKE_COMMAND} -E echo
            "marchkit_docs needs Doxygen ${oldest_doxygen} and Python 3.9, or later ones. Install them, as"
            "docs/reference.md says, and run cmake again."
    COMMAND ${CMAKE_COMMAND} -E false
    VERBATIM)
endif()
