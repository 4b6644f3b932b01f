#include "examples/train_nerf/scene.hpp"

#include <cstdio>

#include "examples/common/built_in_volume.hpp"
#include "examples/common/pixels.hpp"
#include "examples/common/volume_scene.hpp"
#include "examples/io/dataset.hpp"
#include "examples/train_nerf/placement.hpp"

namespace nerf {
namespace {

using marchkit::vec3;

void append_pixel(io::image& picture, vec3 premultiplied, float alpha) {
  for (int c = 0; c < 3; ++c)
    picture.rgba.push_back(common::to_byte(alpha > 0 ? premultiplied[c] / alpha : 0));
  picture.rgba.push_back(common::to_byte(alpha));
}

scene built_in_scene() {
  constexpr int views = 32, side = 48;
  const marchkit::cpu executor;
  common::volume_scene volume(executor, common::built_in_volume(48), {0.25, 1});
  marchkit::render_options drawing;
  drawing.march.step = 0.5F * volume.voxel();
  std::vector<vec3> color(size_t{side} * side);
  std::vector<float> alpha(color.size());
  marchkit::render_outputs output;
  output.color = color;
  output.opacity = alpha;

  scene result;
  result.held_out = result.transparent = true;
  for (int i = 0; i < views; ++i) {
    // Turning by the golden angle spreads the cameras evenly over a sphere.
    const float turn = 2.39996F * static_cast<float>(i), z = 1 - (2 * static_cast<float>(i) + 1) / views;
    const vec3 eye = vec3{std::cos(turn), std::sin(turn), 0} * std::sqrt(1 - z * z) + vec3{0, 0, z};
    photo view{
        marchkit::camera::pinhole(side, side, 1.8F * side, marchkit::pose::look_at(4 * eye, {}, {0, 0, 1})),
        {side, side, {}}};
    marchkit::check(render(executor, marchkit::ray_buffer(executor, view.camera), volume.grid(),
                           volume.field(2, {0.4F, -0.5F, 1}), drawing, output));
    for (size_t p = 0; p < color.size(); ++p) append_pixel(view.picture, color[p], alpha[p]);
    (i % 8 == 0 ? result.test : result.train).push_back(std::move(view));
  }
  return result;
}

marchkit::camera to_camera(const io::view& view, const io::scene_bounds& bounds) {
  using marchkit::lens;
  auto pose = marchkit::pose::from_matrix(view.camera_to_world.data(), marchkit::camera_axes::opengl);
  const auto [x, y, z] = bounds.centre();
  pose.position = (pose.position - vec3{x, y, z}) * (2 * inner_half_side * bounds.scale);

  const io::intrinsics& in = view.camera;
  const io::lens_distortion& d = in.lens;
  marchkit::camera result;
  result.width = in.width;
  result.height = in.height;
  result.focal_x = in.fl_x;
  result.focal_y = in.fl_y;
  result.center_x = in.cx;
  result.center_y = in.cy;
  result.to_world = pose;
  if (d.model == io::lens_model::fisheye) result.lens = lens::fisheye(d.k1, d.k2, d.k3, d.k4);
  if (d.model == io::lens_model::radial_tangential)
    result.lens = lens::radial_tangential(d.k1, d.k2, d.p1, d.p2, d.k3, d.k4, d.k5, d.k6);
  if (d.model == io::lens_model::polynomial)
    result.lens = lens::polynomial(d.k1, d.k2, d.k3, d.k4, d.p1, d.p2);
  if (const marchkit::status verdict = validate(result); !verdict.ok())
    throw std::runtime_error(view.file.string() + ": " + to_string(verdict));
  return result;
}

bool has_alpha(const photo& view) {
  for (size_t i = 3; i < view.picture.rgba.size(); i += 4) {
    if (view.picture.rgba[i] != 255) return true;
  }
  return false;
}

scene read_scene(const std::string& path) {
  io::dataset found = io::read_dataset(path);
  for (const std::string& warning : found.warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
  const auto photo_of = [&](io::view& v) {
    return photo{to_camera(v, found.bounds), std::move(v.picture), std::move(v.mask)};
  };
  scene result;
  for (io::view& v : found.train) result.train.push_back(photo_of(v));
  for (io::view& v : found.test) result.test.push_back(photo_of(v));
  result.extent = found.bounds.aabb_scale;
  result.held_out = found.held_out;
  result.transparent = std::any_of(result.train.begin(), result.train.end(), has_alpha);
  if (found.bounds.stated) return result;

  const vec3 subject = subject_of(result.train);
  if (found.synthetic && length(subject) < inner_half_side) return result;
  centre_on(subject, result);
  if (!result.transparent) result.extent = 16;  // Photographs show the world behind their subject.
  std::printf("poses: centred and scaled, since the file gives no box\n");
  return result;
}

/// A pixel stays in only if all that it covers did.
std::vector<uint8_t> shrunk_mask(const photo& view, int factor) {
  if (view.mask.empty()) return {};
  const size_t full_width = view.picture.width, width = full_width / factor,
               height = view.picture.height / factor;
  std::vector<uint8_t> result(width * height, 1);
  for (size_t y = 0; y < height * factor; ++y) {
    for (size_t x = 0; x < width * factor; ++x)
      result[y / factor * width + x / factor] &= view.mask[y * full_width + x];
  }
  return result;
}

/// Averages squares of `factor` pixels. What is left over at the right and the bottom is cropped.
void shrink(photo& view, int factor) {
  const io::image& full = view.picture;
  io::image result{full.width / factor, full.height / factor, {}};
  if (result.width == 0 || result.height == 0) throw std::runtime_error("--downscale leaves no pixels");
  const auto scale = static_cast<float>(factor);
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      vec3 color;
      float alpha = 0;
      for (int i = 0; i < factor * factor; ++i) {
        const int at = (y * factor + i / factor) * full.width + x * factor + i % factor;
        const uint8_t* in = &full.rgba[4 * static_cast<size_t>(at)];
        const float share = static_cast<float>(in[3]) / (255 * scale * scale);
        color += vec3(marchkit::ivec3{in[0], in[1], in[2]}) * (share / 255);
        alpha += share;
      }
      append_pixel(result, color, alpha);
    }
  }
  marchkit::camera& c = view.camera;
  c.width = result.width;
  c.height = result.height;
  for (float* length : {&c.focal_x, &c.focal_y, &c.center_x, &c.center_y}) *length /= scale;
  view.mask = shrunk_mask(view, factor);
  view.picture = std::move(result);
}

void drop_masked_views(std::vector<photo>& views, const char* split) {
  const auto rest = std::remove_if(views.begin(), views.end(), [](const photo& view) {
    return !view.mask.empty() && std::find(view.mask.begin(), view.mask.end(), 1) == view.mask.end();
  });
  if (rest == views.begin())
    throw std::runtime_error(std::string("the masks leave no pixel of any ") + split + " view");
  if (rest != views.end())
    std::fprintf(stderr, "warning: skipped %td %s views whose masks leave no pixel\n", views.end() - rest,
                 split);
  views.erase(rest, views.end());
}

}  // namespace

scene load_scene(const options& given) {
  scene result = given.scene.empty() ? built_in_scene() : read_scene(given.scene);
  for (std::vector<photo>* split : {&result.train, &result.test}) {
    for (photo& view : *split) {
      view.camera.to_world.position *= given.scene_scale;
      if (given.downscale > 1) shrink(view, given.downscale);
    }
    drop_masked_views(*split, split == &result.train ? "training" : "test");
  }
  return result;
}

}  // namespace nerf
