#include <marchkit/batch/invisible_cells.hpp>

#include "tests/suite/grid/grid_shapes.hpp"

namespace {

using namespace testing;
using kind = mk::contraction_kind;

template <class Executor>
bytes marks(const backend<Executor>& on, const mk::grid_shape& shape, const std::vector<mk::camera>& views,
            const mk::invisible_cell_options& options = {}) {
  mk::density_grid grid(on.executor, shape, mk::occupancy::full);
  const auto cameras = on.upload(views);
  auto scratch = on.template allocate<uint8_t>(mk::invisible_cell_scratch_bytes(cameras.size()));
  on.run([&] { return mk::mark_invisible_cells(on.executor, cameras, options, grid, scratch); });
  const mk::grid_checkpoint state = grid.checkpoint();
  CHECK(std::equal(state.occupied.begin(), state.occupied.end(), state.invisible.begin(),
                   std::not_equal_to<>()));
  return state.invisible;
}

/// The cells that the camera's own rays pass through, the image's very edges included.
bytes crossed_cells(const mk::grid_shape& shape, const mk::camera& eye) {
  const mk::grid_geometry geometry(shape);
  bytes crossed(cell_count(shape));
  for (int pixel = 0; pixel < 25 * 25; ++pixel) {
    const int row = pixel / 25, column = pixel % 25;
    const mk::ray r = eye.ray_through(static_cast<float>(column * eye.width) / 24.0f,
                                      static_cast<float>(row * eye.height) / 24.0f);
    for (int step = 0; r.valid() && step < 120; ++step) {
      const mk::vec3 p =
          r.at(0.02f * static_cast<float>(step) + 1e-3f * std::pow(1.12f, static_cast<float>(step)));
      if (geometry.contracted()) crossed[static_cast<size_t>(geometry.linear_index(geometry.locate(p)))] = 1;
      for (int level = 0; !geometry.contracted() && level < shape.levels; ++level) {
        if (!shape.level_bounds(level).contains(p)) continue;
        crossed[static_cast<size_t>(geometry.linear_index({level, geometry.cell_in_level(p, level)}))] = 1;
      }
    }
  }
  return crossed;
}

/// At `position`, looking along +z.
mk::camera facing_z(mk::vec3 position, float focal) {
  mk::pose where;
  where.position = position;
  where.axes = mk::camera_axes::opencv;
  return mk::camera::pinhole(100, 100, focal, where);
}

}  // namespace

BACKEND_TEST("a mark hides most of what a camera cannot see, and nothing that it can") {
  struct optics {
    mk::lens lens;
    float focal;
  };
  const optics lenses[] = {{{}, 90.0f},
                           {mk::lens::radial_tangential(-0.25f, 0.05f, 0.01f, -0.02f), 90.0f},
                           {mk::lens::radial_tangential(0.6f), 60.0f},
                           {mk::lens::radial_tangential(-0.4f), 70.0f},  // Folds inside the image.
                           {mk::lens::polynomial(0.1f, 0.0f, 0.0f, -0.2f), 60.0f},
                           {mk::lens::fisheye(0.05f), 60.0f},
                           {mk::lens::fisheye(), 34.0f}};  // Sees behind itself.
  for (const mk::grid_shape& shape :
       {centered_shape({10, 9, 8}, 2), centered_shape({12, 12, 12}, 1, kind::sphere),
        centered_shape({10, 10, 10}, 1, kind::cube), centered_shape({10, 10, 10}, 1, kind::tanh)}) {
    for (const optics& chosen : lenses) {
      mk::camera eye =
          mk::camera::pinhole(100, 70, chosen.focal, mk::pose::look_at({0.3f, 0.1f, -0.2f}, {-1, 0.4f, 1}));
      eye.lens = chosen.lens;
      eye.center_x = 44.0f;
      const bytes invisible = marks(on, shape, {eye}), crossed = crossed_cells(shape, eye);
      int wrongly_hidden = 0, hidden = 0, unseen = 0;
      for (size_t i = 0; i < crossed.size(); ++i) {
        wrongly_hidden += crossed[i] & invisible[i];
        hidden += invisible[i];
        unseen += 1 - crossed[i];
      }
      CAPTURE(chosen.focal);
      CAPTURE(static_cast<int>(shape.contraction));
      CHECK(wrongly_hidden == 0);
      CHECK(hidden > (chosen.focal < 40.0f ? 0 : unseen / 2));
    }
  }
}

BACKEND_TEST("a narrow view sees the cells that it passes through, which one point misses") {
  const mk::grid_shape shape = centered_shape({4, 4, 4});
  const mk::camera narrow = facing_z({0.1f, 0.1f, -3.0f}, 1e4f);
  bytes expected(64, 1);
  std::fill_n(expected.begin() + 40, 4, uint8_t{0});
  CHECK(marks(on, shape, {narrow}) == expected);
  CHECK(marks(on, shape, {narrow}, {0.0f, mk::sight_rule::one_point}) == bytes(64, 1));
  // The cells start at depths 2, 2.5, 3 and 3.5.
  const mk::camera wider = facing_z({0.25f, 0.25f, -3.0f}, 1000.0f);
  expected[40] = expected[41] = 1;
  CHECK(marks(on, shape, {wider}, {2.6f}) == expected);
  // One camera that is too near outweighs another, however small its near region is.
  expected[40] = 0;
  CHECK(marks(on, shape, {wider, facing_z({0.2f, 0.2f, -0.3f}, 1000.0f)}, {1e-3f}) == expected);
}

BACKEND_TEST("the one-point rule tests index / (resolution - 1)") {
  const mk::grid_shape shape = centered_shape({7, 6, 9}, 2);
  const std::vector<mk::camera> views{facing_z({0.21f, 0.13f, -2.6f}, 170.0f),
                                      facing_z({-0.93f, 0.4f, -0.3f}, 80.0f)};
  bytes expected(cell_count(shape));
  for (size_t i = 0; i < expected.size(); ++i) {
    const mk::grid_cell cell = mk::grid_geometry(shape).cell_at(static_cast<int>(i));
    bool seen = false, too_near = false;
    for (const mk::camera& eye : views) {
      const auto offset = [&](int axis) {
        return (2.0 * cell.index[axis] / (shape.resolution[axis] - 1) - 1.0) * (1 << cell.level) -
               eye.to_world.position[axis];
      };
      const bool inside =
          std::fmax(std::fabs(offset(0)), std::fabs(offset(1))) * eye.focal_x < 50.0 * offset(2);
      seen = seen || inside;
      too_near = too_near || (inside && offset(2) < 0.9);
    }
    expected[i] = seen && !too_near ? 0 : 1;
  }
  CHECK(marks(on, shape, views, {0.9f, mk::sight_rule::one_point}) == expected);
}

BACKEND_TEST("marking refuses bad arguments") {
  mk::density_grid grid(on.executor, centered_shape({4, 4, 4}), mk::occupancy::full);
  const auto cameras = on.upload(std::vector<mk::camera>{facing_z({}, 1.0f)});
  CHECK(refused(mk::mark_invisible_cells(on.executor, {}, {}, grid, {}), "cameras"));
  CHECK(refused(mk::mark_invisible_cells(on.executor, cameras, {-1.0f}, grid, {}), "options.near_plane"));
  CHECK(refused(mk::mark_invisible_cells(on.executor, cameras, {}, grid, {}), "scratch"));
  mk::density_grid_view state = grid;
  state.invisible = {};
  CHECK(refused(mk::mark_invisible_cells(on.executor, cameras, {}, state, {}), "state.invisible"));
}
