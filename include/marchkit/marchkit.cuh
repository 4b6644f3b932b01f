#pragma once

/// @file
/// Includes everything in marchkit.hpp, and the `gpu` executor. It needs a CUDA compiler. Only host/sort.cuh
/// and host/thrust.cuh must be included separately, since they are slow to compile.

#include "exec/checked.cuh"
#include "exec/gpu.cuh"
#include "host/diagnose.cuh"
#include "marchkit.hpp"
