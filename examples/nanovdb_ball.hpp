#pragma once

#include <cstdint>
#include <vector>

/// The bytes of a nanovdb::FloatGrid whose active voxels have their centres in a ball around the origin.
std::vector<uint8_t> nanovdb_ball(float radius, float voxel_size);
