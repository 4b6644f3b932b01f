#include "examples/io/transforms.hpp"

#include "examples/io/camera_keys.hpp"

namespace io {
namespace detail {
namespace {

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

std::string read_path(const json& value) {
  const std::string path = text_of(value);
  require(!path.empty(), "is not a file name");
  require(std::none_of(path.begin(), path.end(), [](unsigned char c) { return c < ' '; }),
          R"(has a control character; in JSON, write each backslash as \\ or /)");
  return with_forward_slashes(path);
}

std::optional<std::vector<std::string>> read_paths(const json& root, const char* key) {
  std::optional<std::vector<std::string>> paths;
  with_key(root, key, [&](const json& list) {
    if (!list.is_array()) fail_type("a list of file names", list);
    paths.emplace(list.size());
    std::transform(list.begin(), list.end(), paths->begin(), read_path);
  });
  return paths;
}

void note_unread_keys(const json& object, std::initializer_list<std::string_view> known,
                      std::set<std::string>& unread) {
  for (const auto& entry : object.items()) {
    if (!entry.value().is_null() && !is_camera_key(entry.key()) && !is_among(entry.key(), known))
      unread.insert(entry.key());
  }
}

frame read_frame(const json& object, frame result) {
  if (!object.is_object()) fail_type("an object", object);
  read_camera(object, result);
  require(with_key(object, "file_path", [&](const json& value) { result.file_path = read_path(value); }),
          "it has no 'file_path'");
  require(with_key(object, "transform_matrix",
                   [&](const json& value) { result.camera_to_world = read_pose(value); }),
          "it has no 'transform_matrix'");
  with_key(object, "mask_path", [&](const json& value) { result.mask_path = read_path(value); });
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
  for (const char* key : {"aabb_scale", "scale", "offset", "aabb"})
    bounds.stated |= with_key(root, key, [](const json&) {});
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

transforms read_transforms(std::string_view text) {
  text = without_byte_order_mark(text);
  require(!trim(text).empty(), "the file is empty");
  const json root = parse_json(text);
  if (!root.is_object()) fail_type("an object with 'frames'", root);
  const auto frames = root.find("frames");
  require(frames != root.end() && frames->is_array(), "it has no list named 'frames'");

  transforms result{
      read_bounds(root), {}, read_paths(root, "train_filenames"), read_paths(root, "test_filenames"), {}};
  if (!result.test_files) result.test_files = read_paths(root, "val_filenames");
  note_unread_keys(root,
                   {"frames", "aabb_scale", "scale", "offset", "aabb", "train_filenames", "val_filenames",
                    "test_filenames"},
                   result.unread_keys);
  frame shared;
  read_camera(root, shared);
  for (const json& object : *frames) {
    within("frames[" + std::to_string(result.frames.size()) + "]",
           [&] { result.frames.push_back(read_frame(object, shared)); });
    // Neither tool's training depends on the last three.
    note_unread_keys(object,
                     {"file_path", "transform_matrix", "mask_path", "rotation", "sharpness", "colmap_im_id"},
                     result.unread_keys);
  }
  return result;
}

}  // namespace
}  // namespace detail

transforms parse_transforms(std::string_view text) { return detail::read_transforms(text); }

}  // namespace io
