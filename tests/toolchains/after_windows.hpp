// Included ahead of each test under mingw-w64: the whole library, read with the macros of windows.h in force.
#ifndef MARCHKIT_TESTS_AFTER_WINDOWS_HPP
#define MARCHKIT_TESTS_AFTER_WINDOWS_HPP

#include <doctest/doctest.h>

#include "tests/toolchains/standard_headers.hpp"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// Microsoft's windows.h has these three, and mingw's does not.
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define small char

#include <marchkit/marchkit.hpp>

static_assert(sizeof(long) == 4);

// The tests themselves may use these names.
#undef min
#undef max
#undef small
#undef near
#undef far

#endif
