#include "examples/io/transforms.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include <nlohmann/json.hpp>

namespace io {
namespace {

using detail::within;
using nlohmann::json;

constexpr float pi = 3.14159265358979f;

void require(bool condition, const char* message) {
  if (!condition) throw error(message);
}

[[noreturn]] void fail_type(const std::string& wanted, const json& value) {
  const std::string found = value.is_string()  ? "the text " + detail::quote(value.get<std::string>())
                            : value.is_array() ? "a list of " + std::to_string(value.size())
                                               : value.type_name();
  throw error("expected " + wanted + ", but found " + found);
}

/// Calls use(value) if the key is there and is not null, naming the key in any failure.
template <class Use>
bool with_key(const json& object, const std::string& key, const Use& use) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return false;
  within("'" + key + "'", [&] { use(*found); });
  return true;
}

float number(const json& value) {
  if (value.is_string()) {  // Converters often quote their numbers.
    const json unquoted = json::parse(value.get<std::string>(), nullptr, /*allow_exceptions=*/false);
    if (unquoted.is_number()) return number(unquoted);
  }
  if (!value.is_number()) fail_type("a number", value);
  require(std::abs(value.get<double>()) <= std::numeric_limits<float>::max(), "too large for a float");
  return value.get<float>();
}

float positive(const json& value) {
  require(number(value) > 0, "must be positive");
  return number(value);
}

bool flag(const json& value) { return value.is_boolean() ? value.get<bool>() : number(value) != 0; }

std::string text_of(const json& value) {
  if (!value.is_string()) fail_type("text", value);
  return value.get<std::string>();
}

template <std::size_t Count>
std::array<float, Count> numbers(const json& list) {
  if (!list.is_array() || list.size() != Count) fail_type(std::to_string(Count) + " numbers", list);
  std::array<float, Count> result{};
  std::transform(list.begin(), list.end(), result.begin(), number);
  return result;
}

void read_axis(const json& object, const std::string& name, const char* size_key, axis_intrinsics& axis) {
  const auto set_field_of_view = [&](float radians) {
    axis.field_of_view = radians;
    axis.focal_length.reset();  // A frame's angle overrides the file's focal length.
  };
  with_key(object, name + "_fov", [&](const json& value) { set_field_of_view(positive(value) * pi / 180); });
  with_key(object, "camera_angle_" + name, [&](const json& value) { set_field_of_view(positive(value)); });
  with_key(object, "fl_" + name, [&](const json& value) { axis.focal_length = positive(value); });
  with_key(object, "c" + name, [&](const json& value) { axis.centre = number(value); });
  with_key(object, size_key, [&](const json& value) { axis.size = positive(value); });
  if (!axis.focal_length && axis.field_of_view.value_or(0) >= pi) {
    throw error("'camera_angle_" + name + "' must be below pi radians, and '" + name +
                "_fov' below 180 degrees");
  }
}

bool is_fisheye_model(const std::string& name) {
  const std::string model = detail::lower_case(name);
  for (const char* known : {"opencv_fisheye", "radial_fisheye", "simple_radial_fisheye", "fisheye"}) {
    if (model == known) return true;
  }
  for (const char* known :
       {"opencv", "full_opencv", "radial", "simple_radial", "pinhole", "simple_pinhole", "perspective"}) {
    if (model == known) return false;
  }
  throw error(detail::quote(name) + " is unsupported; use PINHOLE, OPENCV or OPENCV_FISHEYE");
}

void read_lens(const json& object, lens_distortion& lens) {
  bool fisheye = lens.model == lens_model::fisheye, distorted = false;
  with_key(object, "camera_model", [&](const json& value) { fisheye = is_fisheye_model(text_of(value)); });
  with_key(object, "is_fisheye", [&](const json& value) { fisheye = flag(value); });
  for (const char* key : {"latlong", "equirectangular", "orthographic", "ftheta_p1"}) {
    with_key(object, key, [](const json& value) { require(!flag(value), "this camera is unsupported"); });
  }
  const std::pair<const char*, float*> coefficients[] = {{"k1", &lens.k1}, {"k2", &lens.k2}, {"k3", &lens.k3},
                                                         {"k4", &lens.k4}, {"k5", &lens.k5}, {"k6", &lens.k6},
                                                         {"p1", &lens.p1}, {"p2", &lens.p2}};
  for (const auto& coefficient : coefficients) {
    with_key(object, coefficient.first, [&](const json& value) { *coefficient.second = number(value); });
    distorted = distorted || *coefficient.second != 0;
  }
  lens.model = fisheye     ? lens_model::fisheye
               : distorted ? lens_model::radial_tangential
                           : lens_model::pinhole;
}

/// Overrides what `object` mentions, and keeps the rest.
void read_camera(const json& object, frame& result) {
  read_axis(object, "x", "w", result.x);
  read_axis(object, "y", "h", result.y);
  read_lens(object, result.lens);
}

pose read_pose(const json& rows) {
  if (!rows.is_array() || (rows.size() != 3 && rows.size() != 4)) fail_type("3 or 4 rows of 4 numbers", rows);
  pose m{};
  for (std::size_t row = 0; row < 3; ++row) std::copy_n(numbers<4>(rows[row]).begin(), 4, &m[4 * row]);
  if (rows.size() == 4) {
    // Its last element is not checked: scripts that rescale a scene often scale that too.
    const auto last = numbers<4>(rows[3]);
    require(std::abs(last[0]) + std::abs(last[1]) + std::abs(last[2]) < 1e-4f,
            "the last row must be 0 0 0 1; is the matrix transposed?");
  }
  const float determinant = m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) +
                            m[2] * (m[4] * m[9] - m[5] * m[8]);
  require(std::isnormal(determinant), "its rotation is singular");
  return m;
}

/// In JSON, a hand-typed ".\train\r_0" holds a tab and a carriage return. This restores the letters.
std::string read_path(const json& value) {
  std::string path;
  for (const char c : text_of(value)) {
    const std::size_t escape = std::string_view("\b\f\n\r\t").find(c);
    path += escape == std::string_view::npos ? std::string{c} : std::string{'/', "bfnrt"[escape]};
  }
  require(!path.empty() && path.find('\0') == std::string::npos, "is not a file name");
  return detail::with_forward_slashes(path);
}

frame read_frame(const json& object, frame result) {
  if (!object.is_object()) fail_type("an object", object);
  read_camera(object, result);
  require(with_key(object, "file_path", [&](const json& value) { result.file_path = read_path(value); }),
          "it has no 'file_path'");
  require(with_key(object, "transform_matrix",
                   [&](const json& value) { result.camera_to_world = read_pose(value); }),
          "it has no 'transform_matrix'");
  require(result.x.focal_length || result.x.field_of_view || result.y.focal_length || result.y.field_of_view,
          "it has no focal length: give 'fl_x' or 'camera_angle_x'");
  return result;
}

scene_bounds read_bounds(const json& root) {
  scene_bounds bounds;
  with_key(root, "aabb_scale", [&](const json& value) { bounds.aabb_scale = positive(value); });
  with_key(root, "scale", [&](const json& value) { bounds.scale = positive(value); });
  with_key(root, "offset", [&](const json& value) {
    if (value.is_array()) {
      bounds.offset = numbers<3>(value);
    } else {
      bounds.offset.fill(number(value));
    }
  });
  with_key(root, "aabb", [&](const json& corners) {  // Its longest side is mapped to the unit cube's.
    if (!corners.is_array() || corners.size() != 2) fail_type("2 corners", corners);
    const auto a = numbers<3>(corners[0]), b = numbers<3>(corners[1]);
    const float side = std::max({std::abs(b[0] - a[0]), std::abs(b[1] - a[1]), std::abs(b[2] - a[2])});
    require(std::isnormal(side), "the box is empty or too large");
    bounds.scale = 1 / side;
    for (std::size_t i = 0; i < 3; ++i) bounds.offset[i] = 0.5f - 0.5f * (a[i] + b[i]) / side;
  });
  const auto centre = bounds.centre();
  require(std::isnormal(bounds.half_side()) && std::isfinite(centre[0] + centre[1] + centre[2]),
          "'aabb_scale', 'scale' and 'offset' do not give a finite box");
  return bounds;
}

json parse_json(std::string_view text) {
  try {
    return json::parse(text.begin(), text.end(), nullptr, /*allow_exceptions=*/true,
                       /*ignore_comments=*/true);
  } catch (const json::exception& failure) {
    const std::string message = failure.what();  // "[json.exception.parse_error.101] parse error at line ..."
    throw error("bad JSON:" + message.substr(message.find(']') + 1, 300));
  }
}

}  // namespace

transforms parse_transforms(std::string_view text) {
  text = detail::without_byte_order_mark(text);
  require(!detail::trim(text).empty(), "the file is empty");
  const json root = parse_json(text);
  if (!root.is_object()) fail_type("an object with 'frames'", root);
  const auto frames = root.find("frames");
  require(frames != root.end() && frames->is_array(), "it has no list named 'frames'");

  transforms result{read_bounds(root), {}};
  frame shared;
  read_camera(root, shared);
  for (const json& object : *frames) {
    within("frames[" + std::to_string(result.frames.size()) + "]",
           [&] { result.frames.push_back(read_frame(object, shared)); });
  }
  return result;
}

intrinsics intrinsics_for(const frame& described, int width, int height) {
  const auto w = static_cast<float>(width), h = static_cast<float>(height);
  const axis_intrinsics &x = described.x, &y = described.y;
  const float zoom_x = x.size ? w / *x.size : h / y.size.value_or(h), zoom_y = y.size ? h / *y.size : zoom_x;
  // Resizing rounds each side by up to a pixel.
  if (!(std::abs(zoom_x / zoom_y - 1) <= 1 / w + 1 / h)) {
    const auto whole = [](float value) { return std::to_string(std::llround(std::min(value, 1e9f))); };
    throw error("the image is " + whole(w) + " x " + whole(h) + ", but 'w' and 'h' say " +
                whole(x.size.value_or(w)) + " x " + whole(y.size.value_or(h)) +
                "; was it rotated or cropped?");
  }
  const auto focal_length = [](const axis_intrinsics& axis, float size, float zoom) -> std::optional<float> {
    if (axis.focal_length) return *axis.focal_length * zoom;
    if (axis.field_of_view) return 0.5f * size / std::tan(0.5f * *axis.field_of_view);
    return std::nullopt;
  };
  const auto fl_x = focal_length(x, w, zoom_x), fl_y = focal_length(y, h, zoom_y);
  const intrinsics camera{width,
                          height,
                          fl_x.value_or(fl_y.value_or(0)),
                          fl_y.value_or(fl_x.value_or(0)),
                          x.centre ? *x.centre * zoom_x : w / 2,
                          y.centre ? *y.centre * zoom_y : h / 2,
                          described.lens};
  require(
      camera.fl_x > 0 && camera.fl_y > 0 && std::isfinite(camera.fl_x + camera.fl_y + camera.cx + camera.cy),
      "the focal length or the principal point is out of range");
  return camera;
}

}  // namespace io
