// The keys of a transforms*.json that describe a camera. They may stand in the file or in a frame.
#pragma once

#include "examples/io/json_values.hpp"
#include "examples/io/transforms.hpp"

namespace io::detail {

/// Overrides what `object` mentions, and keeps the rest.
void read_camera(const json& object, frame& result);

bool is_camera_key(std::string_view key);

}  // namespace io::detail
