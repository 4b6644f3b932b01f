#include "examples/io/camera_keys.hpp"

#include <utility>

namespace io {
namespace detail {
namespace {

constexpr float pi = 3.14159265358979f;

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

lens_model model_named(const std::string& name) {
  const std::string model = lower_case(name);
  if (is_among(model, {"opencv_fisheye", "radial_fisheye", "simple_radial_fisheye", "fisheye"}))
    return lens_model::fisheye;
  if (model == "full_opencv") return lens_model::radial_tangential;
  if (is_among(model, {"opencv", "radial", "simple_radial", "pinhole", "simple_pinhole", "perspective"}))
    return lens_model::polynomial;
  throw error(quote(name) + " is unsupported; use PINHOLE, OPENCV or OPENCV_FISHEYE");
}

void read_lens(const json& object, lens_distortion& lens) {
  with_key(object, "camera_model", [&](const json& value) { lens.model = model_named(text_of(value)); });
  with_key(object, "is_fisheye", [&](const json& value) {
    if (flag(value) != (lens.model == lens_model::fisheye))
      lens.model = flag(value) ? lens_model::fisheye : lens_model::polynomial;
  });
  for (const char* key : {"latlong", "equirectangular", "orthographic", "ftheta_p1"}) {
    with_key(object, key, [](const json& value) { require(!flag(value), "this camera is unsupported"); });
  }
  const std::pair<const char*, float*> coefficients[] = {{"k1", &lens.k1}, {"k2", &lens.k2}, {"k3", &lens.k3},
                                                         {"k4", &lens.k4}, {"k5", &lens.k5}, {"k6", &lens.k6},
                                                         {"p1", &lens.p1}, {"p2", &lens.p2}};
  for (const auto& coefficient : coefficients)
    with_key(object, coefficient.first, [&](const json& value) { *coefficient.second = number(value); });
  with_key(object, "distortion_params", [&](const json& value) {
    const auto k = numbers<6>(value);
    lens = {lens.model, k[0], k[1], k[2], k[3], 0, 0, k[4], k[5]};
  });
}

/// The simplest model that the coefficients allow. Only OpenCV's ratio has k5 and k6.
lens_distortion settled(lens_distortion lens) {
  if (lens.model == lens_model::fisheye) return lens;
  if (lens.k5 != 0 || lens.k6 != 0) {
    lens.model = lens_model::radial_tangential;
  } else if (lens.k4 == 0) {
    const bool distorted = lens.k1 != 0 || lens.k2 != 0 || lens.k3 != 0 || lens.p1 != 0 || lens.p2 != 0;
    lens.model = distorted ? lens_model::radial_tangential : lens_model::pinhole;
  } else if (lens.model == lens_model::pinhole) {
    lens.model = lens_model::polynomial;
  }
  return lens;
}

}  // namespace

void read_camera(const json& object, frame& result) {
  read_axis(object, "x", "w", result.x);
  read_axis(object, "y", "h", result.y);
  read_lens(object, result.lens);
}

bool is_camera_key(std::string_view key) {
  return is_among(key, {"w",
                        "h",
                        "fl_x",
                        "fl_y",
                        "cx",
                        "cy",
                        "x_fov",
                        "y_fov",
                        "camera_angle_x",
                        "camera_angle_y",
                        "camera_model",
                        "is_fisheye",
                        "latlong",
                        "equirectangular",
                        "orthographic",
                        "ftheta_p1",
                        "distortion_params",
                        "k1",
                        "k2",
                        "k3",
                        "k4",
                        "k5",
                        "k6",
                        "p1",
                        "p2"});
}

}  // namespace detail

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
                          detail::settled(described.lens)};
  detail::require(
      camera.fl_x > 0 && camera.fl_y > 0 && std::isfinite(camera.fl_x + camera.fl_y + camera.cx + camera.cy),
      "the focal length or the principal point is out of range");
  return camera;
}

}  // namespace io
