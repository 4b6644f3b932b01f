#pragma once

/// @file
/// The library's version, which CMake and Conan read from here.

/// The first of the version's three numbers.
#define MARCHKIT_VERSION_MAJOR 0
/// The second, which grows with each release that adds something.
#define MARCHKIT_VERSION_MINOR 2
/// The third, which grows with a release that only mends faults.
#define MARCHKIT_VERSION_PATCH 0
/// All three as one number, for `#if`. Version 1.2.3 is 10203.
#define MARCHKIT_VERSION \
  (MARCHKIT_VERSION_MAJOR * 10000 + MARCHKIT_VERSION_MINOR * 100 + MARCHKIT_VERSION_PATCH)
