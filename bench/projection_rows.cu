// 1024 x 1024 rays through 256^3 voxels and back, beside the textbook walk.

#include <marchkit/batch/line_integral.hpp>

#include "bench/rows.hpp"
#include "bench/textbook_walk.hpp"

namespace bench {
namespace {

struct textbook_projector {
  mk::ray_batch rays;
  mk::grid_geometry geometry;
  const float* voxels;
  float* integrals;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    float sum = 0.0f;
    walk_cells(rays[i], geometry,
               [&](int cell, float t_start, float t_end) { sum += voxels[cell] * (t_end - t_start); });
    integrals[i] = sum;
  }
};

struct textbook_back_projector {
  mk::ray_batch rays;
  mk::grid_geometry geometry;
  const float* weights;
  float* voxels;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const float weight = weights[i];
    walk_cells(rays[i], geometry, [&](int cell, float t_start, float t_end) {
      add_float(voxels + cell, weight * (t_end - t_start));
    });
  }
};

struct scanner_view {
  const char* name;
  mk::vec3 source, up;
  int pixels;  ///< Along a side.
};

template <class Executor>
struct projection {
  mk::volume_layout layout;
  mk::ray_buffer<Executor> rays;
  mk::buffer<float, Executor> voxels, weights, integrals, sums;

  projection(const row<Executor>& r, const scanner_view& view)
      : projection(r.executor, view, static_cast<int>(std::ceil(256 * std::cbrt(r.shared.scale))),
                   static_cast<int>(std::ceil(view.pixels * std::sqrt(r.shared.scale)))) {}

  mk::volume_view<const float> volume() const { return {layout, voxels}; }
  int64_t bytes() const { return 28 * rays.size() + 4 * voxels.size(); }

  /// Some rays, cut into pieces much shorter than a voxel.
  void verify_integrals() const {
    const std::vector<float> values = voxels.to_host();
    const mk::volume_view host(layout, values);
    for (const int64_t i : rows_to_check(rays.size())) {
      const mk::ray ray{rays.origins.read(i), rays.directions.read(i)};
      const mk::hit inside = intersect(ray, layout.bounds());
      constexpr int pieces = 20000;
      const double width = inside ? (double{inside.t_exit} - inside.t_enter) / pieces : 0;
      double sum = 0;
      for (int k = 0; k < pieces && inside; ++k)
        sum += width * host.nearest(ray.at(static_cast<float>(inside.t_enter + width * (k + 0.5))));
      expect_close(integrals.read(i), sum, "a line integral", 0, 3e-3);
    }
  }

  /// The adjoint's identity: sums . voxels = weights . integrals.
  void verify_sums(const Executor& executor) {
    mk::check(mk::line_integrals(executor, rays, volume(), integrals));
    expect_close(dot(sums, voxels), dot(weights, integrals), "a back-projection's product with the volume");
  }

 private:
  projection(const Executor& executor, const scanner_view& view, int side, int pixels)
      : layout({mk::vec3(-1.0f), mk::vec3(1.0f)}, {side, side, side}),
        rays(executor,
             mk::camera::pinhole(pixels, pixels, 0.4f * length(view.source) * static_cast<float>(pixels),
                                 mk::pose::look_at(view.source, {}, view.up))),
        voxels(random_buffer<float>(executor, layout.voxels(), 1)),
        weights(random_buffer<float>(executor, rays.size(), 2)),
        integrals(executor, rays.size()),
        sums(executor, layout.voxels()) {}
};

template <class Executor>
void add_view_rows(context<Executor>& shared, const scanner_view& view) {
  const auto add = [&](const std::string& name, const auto& body) {
    add_row(shared, name + "/" + view.name, [view, body](row<Executor>& r) {
      projection<Executor> p(r, view);
      body(r, p);
    });
  };
  using run = row<Executor>;
  using inputs = projection<Executor>;
  add("line_integrals", [](run& r, inputs& p) {
    r.measure(
        p.bytes(), [&] { return mk::line_integrals(r.executor, p.rays, p.volume(), p.integrals); },
        [&] { p.verify_integrals(); });
  });
  add("textbook/line_integrals", [](run& r, inputs& p) {
    const textbook_projector walk{p.rays, p.layout.shape(), p.voxels.data(), p.integrals.data()};
    r.measure(
        p.bytes(), [&] { return r.executor.for_each(p.rays.size(), walk); }, [&] { p.verify_integrals(); });
  });
  add("back_project", [](run& r, inputs& p) {
    const call work = [&] {
      return mk::back_project(r.executor, p.rays, p.weights, mk::volume_view(p.layout, p.sums), r.scratch);
    };
    r.measure(p.bytes(), work, [&] {
      p.verify_sums(r.executor);
      const std::vector<float> first = p.sums.to_host();
      mk::check(work());
      expect(p.sums.to_host() == first, "a second back-projection's bits");
    });
  });
  add("textbook/back_project", [](run& r, inputs& p) {
    const textbook_back_projector walk{p.rays, p.layout.shape(), p.weights.data(), p.sums.data()};
    const auto work = [&] {
      MARCHKIT_TRY(r.executor.for_each(p.sums.size(), zero_fill<float>{p.sums.data()}));
      return r.executor.for_each(p.rays.size(), walk);
    };
    r.measure(p.bytes(), work, [&] { p.verify_sums(r.executor); });
  });
  add("line_integrals_backward", [](run& r, inputs& p) {
    mk::ray_buffer gradients(r.executor, p.rays.size());
    const auto work = [&] {
      return mk::line_integrals_backward(r.executor, p.rays, p.volume(), p.weights,
                                         {gradients.origins, gradients.directions});
    };
    // A direction that is longer by a factor shortens every t by it.
    r.measure(p.bytes() + 24 * p.rays.size(), work, [&] {
      mk::check(mk::line_integrals(r.executor, p.rays, p.volume(), p.integrals));
      for (const int64_t i : rows_to_check(p.rays.size())) {
        expect_close(dot(gradients.directions.read(i), p.rays.directions.read(i)),
                     -p.weights.read(i) * p.integrals.read(i), "a direction's gradient", 10);
      }
    });
  });
}

}  // namespace

template <class Executor>
void add_projection_rows(context<Executor>& shared) {
  // The picture's rows run along the volume's fastest axis, across it, or neither.
  for (const scanner_view& view : {scanner_view{"along", {5.6f, 2.1f, 0.0f}, {-2.1f, 5.6f, 0.0f}, 1024},
                                   {"across", {5.6f, 2.1f, 0.0f}, {0.0f, 0.0f, 1.0f}, 1024},
                                   {"oblique", {4.1f, 3.0f, 3.2f}, {0.0f, 1.0f, 0.0f}, 1024},
                                   {"few-rays", {4.1f, 3.0f, 3.2f}, {0.0f, 1.0f, 0.0f}, 128}})
    add_view_rows(shared, view);
}

BENCH_INSTANTIATE(add_projection_rows);

}  // namespace bench
