// Parses one transforms*.json of NeRF-synthetic, instant-ngp or nerfstudio. dataset.hpp loads whole scenes.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "examples/io/file.hpp"

namespace io {

enum class lens_model { pinhole, radial_tangential, fisheye, polynomial };

/// As in marchkit/ray/lens.hpp.
struct lens_distortion {
  lens_model model = lens_model::pinhole;  ///< pinhole: not a fisheye, and every coefficient is 0.
  float k1 = 0, k2 = 0, k3 = 0, k4 = 0, k5 = 0, k6 = 0, p1 = 0, p2 = 0;
};

/// In pixels, from the image's top left corner: the first pixel's centre is (0.5, 0.5).
struct intrinsics {
  int width = 0, height = 0;
  float fl_x = 0, fl_y = 0, cx = 0, cy = 0;
  lens_distortion lens;
};

/// What a file says of one image axis. The rest follows from the image's size.
struct axis_intrinsics {
  std::optional<float> size, focal_length, field_of_view, centre;  ///< Pixels; the field of view in radians.
};

/// Row-major 3 x 4, in the file's coordinates. The camera looks down -z with +y up.
using pose = std::array<float, 12>;

struct frame {
  std::string file_path;  ///< With forward slashes; it may lack an extension.
  std::string mask_path;  ///< Empty if there is none.
  pose camera_to_world{};
  axis_intrinsics x, y;
  lens_distortion lens;
};

/// instant-ngp maps a point p to `scale * p + offset`, and there the scene is the cube of side `aabb_scale`
/// about (0.5, 0.5, 0.5). The defaults give [-1.515, 1.515]^3, which holds the NeRF-synthetic scenes.
struct scene_bounds {
  float aabb_scale = 1;
  float scale = 0.33f;
  std::array<float, 3> offset{0.5f, 0.5f, 0.5f};
  bool stated = false;  ///< Whether the file has any key for these.

  /// That cube in the file's coordinates, which are those of the poses.
  std::array<float, 3> centre() const {
    return {(0.5f - offset[0]) / scale, (0.5f - offset[1]) / scale, (0.5f - offset[2]) / scale};
  }
  float half_side() const { return 0.5f * aabb_scale / scale; }
};

struct transforms {
  scene_bounds bounds;
  std::vector<frame> frames;  ///< A frame's own camera keys override the file's.
  /// nerfstudio's lists. Its validation list stands in for an absent test list.
  std::optional<std::vector<std::string>> train_files, test_files;
  std::set<std::string> unread_keys;
};

/// Accepts comments, quoted numbers and a UTF-8 byte order mark. An error names the frame and the key.
transforms parse_transforms(std::string_view text);

/// The frame's camera for an image of width x height. If the file states another size with the same shape,
/// the camera is scaled to the image; another shape throws. With one focal length, pixels are square.
intrinsics intrinsics_for(const frame& described, int width, int height);

}  // namespace io
