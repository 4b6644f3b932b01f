#pragma once

// Everything, with the GPU executor.

#include "exec/checked.cuh"
#include "exec/gpu.cuh"
#include "host/diagnose.cuh"
#include "marchkit.hpp"
