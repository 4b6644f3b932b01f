# version.hpp is checked in so that copied headers work, which makes it the one source of the version.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../include/marchkit/version.hpp MARCHKIT_HEADER_VERSION
     REGEX "^#define MARCHKIT_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM MARCHKIT_HEADER_VERSION REPLACE "^.* " "")
list(JOIN MARCHKIT_HEADER_VERSION "." MARCHKIT_HEADER_VERSION)
