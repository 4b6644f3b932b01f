// Sample points, merged parts and the ray budget.

#include <marchkit/batch/merge_parts.hpp>
#include <marchkit/batch/sample_points.hpp>
#include <marchkit/ray/ray_budget.hpp>

#include "tests/support/extremes.hpp"

namespace {

using namespace testing;

struct point_case {
  ray_shape shape;
  reals origins = shape.random_per_ray(-2, 2, 3, 3), directions = shape.random_per_ray(-1, 1, 4, 3);
  reals by_position = rounded_to<mk::float16>(shape.random_rows(-1, 1, 5, 3)),
        by_direction = rounded_to<mk::float16>(shape.random_rows(-1, 1, 6, 3));

  /// Calls visit(sample, its ray's element, its own element) for each axis.
  template <class Visit>
  void each_element(Visit visit) const {
    shape.each_sample([&](int ray, int i) {
      for (int c = 0; c < 3; ++c) visit(i, 3 * ray + c, 3 * i + c);
    });
  }
  std::pair<reals, reals> points() const {
    reals x(by_position.size()), v(x);
    each_element([&](int i, int of_ray, int own) {
      x[own] = static_cast<double>(origins[of_ray]) + shape.midpoint(i) * directions[of_ray];
      v[own] = directions[of_ray];
    });
    return {x, v};
  }
};

struct point_result {
  reals positions, directions, by_origin, by_direction, by_start, by_end;
};

template <class T, class Executor>
point_result run_points(const backend<Executor>& on, const point_case& test) {
  device_rays rays(on, test.shape);
  const auto rows = [](auto& array) { return mk::interleaved<3>(array); };
  const auto origins = upload_as(on, test.origins), directions = upload_as(on, test.directions);
  const auto by_x = upload_as<T>(on, test.by_position), by_v = upload_as<T>(on, test.by_direction);
  auto x = rays.template per_sample<T>(3), v = rays.template per_sample<T>(3);
  auto by_origin = rays.per_ray(3), by_direction = rays.per_ray(3), by_start = rays.per_sample(),
       by_end = rays.per_sample();
  const mk::ray_batch batch{rows(origins), rows(directions)};
  on.run([&] {
    MARCHKIT_TRY(mk::sample_points<T>(on.executor, batch, rays.samples, {rows(x), rows(v)}));
    return mk::sample_points_backward<T>(on.executor, batch, rays.samples, {rows(by_x), rows(by_v)},
                                         {rows(by_origin), rows(by_direction), by_start, by_end},
                                         rays.scratch);
  });
  return {rays.written(x, 3),     rays.written(v, 3),     download(by_origin),
          download(by_direction), rays.written(by_start), rays.written(by_end)};
}

struct sums {
  reals color, opacity, depth;
};

constexpr int part_count = 4, part_rays = 9, part_channels = 5;

/// By the definition: one sum over the parts, each dimmed by those in front.
sums exact_merge(const sums& parts, const std::vector<int32_t>& order, const reals& background) {
  sums merged{reals(background.size()), reals(part_rays), reals(part_rays)};
  for (int ray = 0; ray < part_rays; ++ray) {
    double through = 1;
    for (int k = 0; k < part_count; ++k) {
      const int part = order.empty() ? k : order[ray * part_count + k], row = part * part_rays + ray;
      if (part < 0 || part >= part_count) continue;
      for (int c = 0; c < part_channels; ++c)
        merged.color[ray * part_channels + c] += through * parts.color[row * part_channels + c];
      merged.depth[ray] += through * parts.depth[row];
      through *= 1 - parts.opacity[row];
    }
    merged.opacity[ray] = 1 - through;
    for (int c = ray * part_channels; c < (ray + 1) * part_channels; ++c)
      merged.color[c] += through * background[c];
  }
  return merged;
}

sums random_sums(size_t rows, double low, unsigned seed) {
  return {random_reals(rows * part_channels, low, 1, seed), random_reals(rows, low, 1, seed + 1),
          random_reals(rows, low, 1, seed + 2)};
}

template <class Executor>
struct device_sums {
  mk::buffer<float, Executor> color, opacity, depth;

  device_sums(const backend<Executor>& on, const sums& host)
      : color(upload_as(on, host.color)),
        opacity(upload_as(on, host.opacity)),
        depth(upload_as(on, host.depth)) {}
  template <class T>
  operator mk::ray_sums<T>() {
    return {mk::interleaved(color, part_channels), opacity, depth};
  }
};

struct adapt_rays {
  int32_t* counts;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    counts[i] = mk::next_ray_count(1000, i * 2000, {8000, 900, 4000, 0.25f});
  }
};

}  // namespace

BACKEND_TEST("sample points and their gradients match float64 on every shape") {
  for (const ray_shape& shape : stress_shapes()) {
    INFO(shape.name);
    const point_case test{shape};
    const point_result result = run_points<float>(on, test);
    CHECK_CLOSE(result.positions, test.points().first);
    CHECK(result.directions == test.points().second);
    reals by_origin(test.origins.size()), by_direction(by_origin);
    test.each_element([&](int i, int of_ray, int own) {
      by_origin[of_ray] += test.by_position[own];
      by_direction[of_ray] += shape.midpoint(i) * test.by_position[own] + test.by_direction[own];
    });
    CHECK_GRADIENT(result.by_origin, by_origin);
    CHECK_GRADIENT(result.by_direction, by_direction);
  }
}

BACKEND_TEST("sample points as half are rounded once, and their gradients match finite differences") {
  point_case test{tiny_shape()};
  const point_result result = run_points<mk::float16>(on, test);
  CHECK(result.positions == rounded_to<mk::float16>(run_points<float>(on, test).positions));
  CHECK(result.directions == rounded_to<mk::float16>(test.points().second));
  const auto loss = [&] {
    return oracle::dot(test.by_position, test.points().first) +
           oracle::dot(test.by_direction, test.points().second);
  };
  CHECK_GRADIENT(result.by_origin, oracle::slopes(test.origins, loss));
  CHECK_GRADIENT(result.by_direction, oracle::slopes(test.directions, loss));
  CHECK_GRADIENT(result.by_start, oracle::slopes(test.shape.t_starts, loss));
  CHECK_GRADIENT(result.by_end, oracle::slopes(test.shape.t_ends, loss));
}

BACKEND_TEST("sample points refuse bad arguments") {
  device_rays rays(on, tiny_shape());
  auto few = rays.template per_ray<mk::vec3>(), many = rays.template per_sample<mk::vec3>();
  const auto& ex = on.executor;
  CHECK(refused(mk::sample_points(ex, {many, many}, rays.samples, {many}), "rays.origins"));
  CHECK(refused(mk::sample_points(ex, {few, few}, rays.samples, {many, few}), "output.directions"));
  CHECK(refused(mk::sample_points_backward(ex, {few, few}, rays.samples, {few}, {few}, {}),
                "gradients.positions"));
  CHECK(refused(mk::sample_points_backward(ex, {few, few}, rays.samples, {many}, {many}, {}),
                "output.origins"));
  CHECK((untouched(few) && untouched(many)));
}

BACKEND_TEST("merged parts match float64, and their gradients finite differences") {
  std::vector<int32_t> shuffled(size_t{part_rays} * part_count);
  for (int i = 0; i < part_rays * part_count; ++i) shuffled[i] = (3 * i + i / part_count) % part_count;
  shuffled[1] = -1, shuffled[6] = part_count;
  for (const std::vector<int32_t>& order : {std::vector<int32_t>{}, shuffled}) {
    sums parts = random_sums(size_t{part_rays} * part_count, 0, 1);
    parts.opacity[part_rays + 2] = 1;
    const sums grad = random_sums(part_rays, -1, 4);
    const reals background = random_sums(part_rays, 0, 7).color;
    device_sums in(on, parts), upstream(on, grad), merged(on, grad), by_part(on, parts);
    const auto behind = upload_as(on, background);
    const auto listed = on.upload(order);
    const mk::merge_options options{mk::interleaved(behind, part_channels),
                                    mk::interleaved(listed, part_count)};
    on.run([&] {
      MARCHKIT_TRY(mk::merge_parts(on.executor, part_count, in, options, merged));
      return mk::merge_parts_backward(on.executor, part_count, in, options, upstream, by_part);
    });
    const sums exact = exact_merge(parts, order, background);
    CHECK_CLOSE(download(merged.color), exact.color);
    CHECK_CLOSE(download(merged.opacity), exact.opacity);
    CHECK_CLOSE(download(merged.depth), exact.depth);
    const auto loss = [&] {
      const sums y = exact_merge(parts, order, background);
      return oracle::dot(grad.color, y.color) + oracle::dot(grad.opacity, y.opacity) +
             oracle::dot(grad.depth, y.depth);
    };
    CHECK_GRADIENT(download(by_part.color), oracle::slopes(parts.color, loss));
    CHECK_GRADIENT(download(by_part.opacity), oracle::slopes(parts.opacity, loss));
    CHECK_GRADIENT(download(by_part.depth), oracle::slopes(parts.depth, loss));
  }
}

BACKEND_TEST("merging the two halves of a ray gives the whole ray") {
  const ray_shape whole = ray_shape::of_dense(1, 40);
  oracle::composite_inputs in{whole, true, 1, whole.random_rows(0, 3, 1), whole.random_rows(0, 1, 2), {0.25}};
  const oracle::composite_arrays exact = oracle::composite(in);
  in.samples.offsets = {0, 15, 40}, in.background = {0, 0};
  const oracle::composite_arrays halves = oracle::composite(in);
  device_sums parts(on, {halves.color, halves.opacity, halves.depth}), merged(on, {{0}, {0}, {0}});
  on.run([&] {
    return mk::merge_parts(on.executor, 2, {parts.color, parts.opacity, parts.depth}, {0.25f},
                           {merged.color, merged.opacity, merged.depth});
  });
  CHECK_CLOSE(download(merged.color), exact.color);
  CHECK_CLOSE(download(merged.opacity), exact.opacity);
  CHECK_CLOSE(download(merged.depth), exact.depth);
}

BACKEND_TEST("merging refuses bad arguments, and accepts no rays") {
  auto six = on.template allocate<float>(6), three = on.template allocate<float>(3);
  auto order = on.template allocate<int32_t>(3);
  const auto& ex = on.executor;
  CHECK(refused(mk::merge_parts(ex, 0, {six, six}, {}, {three}), "part_count"));
  CHECK(refused(mk::merge_parts(ex, 4, {six, six}, {}, {three}), "parts.opacity"));
  CHECK(refused(mk::merge_parts(ex, 2, {six}, {}, {three}), "parts.opacity"));
  CHECK(refused(mk::merge_parts(ex, 2, {six, six}, {0.0f, order}, {three}), "options.order"));
  CHECK(refused(mk::merge_parts(ex, 2, {six, six}, {}, {{}, {}, three}), "output.depth"));
  CHECK(refused(mk::merge_parts_backward(ex, 2, {six, six}, {}, {three}, {three}), "output.color"));
  CHECK(mk::merge_parts(ex, 2, {}, {}, {}).ok());
  CHECK(untouched(three));
}

BACKEND_TEST("the ray count follows the budget, within its bounds") {
  auto counts = on.template allocate<int32_t>(7);
  on.run([&] { return on.executor.for_each(7, adapt_rays{counts.data()}); });
  CHECK(counts.to_host() == std::vector<int32_t>{4000, 3250, 1750, 1250, 1000, 900, 900});
}

TEST_CASE("the ray count is finite for any input" * doctest::test_suite("cpu")) {
  const mk::ray_budget budget{INT64_MAX, 16, 4096, 0.0f};
  CHECK(mk::validate(budget).ok());
  CHECK(mk::next_ray_count(INT64_MAX, 1, budget) == 4096);
  CHECK(mk::next_ray_count(0, 5, budget) == 16);
  CHECK(mk::next_ray_count(100, -1, budget) == 4096);
  CHECK(mk::next_ray_count(100, 5, {9, 1, 500, std::nanf("")}) == 1);
  CHECK(refused(mk::validate(mk::ray_budget{0}), "budget.samples"));
  CHECK(refused(mk::validate(mk::ray_budget{9, 0}), "budget.min_rays"));
  CHECK(refused(mk::validate(mk::ray_budget{9, 5, 4}), "budget.max_rays"));
  CHECK(refused(mk::validate(mk::ray_budget{9, 1, 4, 1.0f}), "budget.smoothing"));
}

BACKEND_TEST("an endless interval spoils neither the axes that its ray keeps nor the ray's gradient") {
  device_rays rays(on, ray_with_edges({1, 2, HUGE_VAL}));
  const auto origin = upload_as(on, {1, 2, 3}), direction = upload_as(on, {0, 1, 0}),
             by_position = upload_as(on, {2, 4, 0, 0, 0, 0});
  auto positions = rays.per_sample(3), by_direction = rays.per_ray(3);
  const mk::ray_batch batch{mk::interleaved<3>(origin), mk::interleaved<3>(direction)};
  on.run([&] {
    MARCHKIT_TRY(mk::sample_points(on.executor, batch, rays.samples, {mk::interleaved<3>(positions)}));
    return mk::sample_points_backward(on.executor, batch, rays.samples, {mk::interleaved<3>(by_position)},
                                      {{}, mk::interleaved<3>(by_direction)}, rays.scratch);
  });
  CHECK_CLOSE(download(positions), reals{1, 3.5, 3, 1, HUGE_VAL, 3});
  CHECK_CLOSE(download(by_direction), reals{3, 6, 0});
}
