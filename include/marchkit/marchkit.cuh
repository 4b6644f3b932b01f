#pragma once

// Everything, with the GPU executor.

#include "exec/gpu.cuh"
#include "marchkit.hpp"
