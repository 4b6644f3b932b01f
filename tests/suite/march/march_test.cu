// march() on the library's grids, against the float64 marcher.

#include "tests/suite/march/march_harness.hpp"

using namespace testing;
using namespace testing::marching;

BACKEND_TEST("march matches float64 with every kind of step") {
  dice draw(1);
  const auto rays = random_rays(draw, 48);
  for (const mk::grid_shape& shape :
       {mk::grid_shape{uneven_box, {37, 18, 29}}, {uneven_box, {9, 16, 13}, 3}}) {
    const oracle::grid grid = random_grid(draw, shape);
    for (mk::march_options options : {stepping(0.011f), stepping(0.3f), stepping(0.01f, 0.006f),
                                      stepping(0.01f, 0.01f, 0.025f), stepping(0.02f, 0.4f, 0.02f)}) {
      for (int variant = 0; variant < 3; ++variant) {
        INFO("levels ", shape.levels, ", step ", options.step, ", cone ", options.cone_angle, ", variant ",
             variant);
        options.jitter = variant >= 1;
        options.random = {7, 3, nullptr, 1000};
        options.start_at_box = variant == 2;
        check_march(on, rays, grid, options);
      }
    }
  }
}

BACKEND_TEST("march matches float64 on contracted grids") {
  dice draw(2);
  for (const auto kind :
       {mk::contraction_kind::tanh, mk::contraction_kind::sphere, mk::contraction_kind::cube}) {
    CAPTURE(static_cast<int>(kind));
    const oracle::grid grid = random_grid(draw, {uneven_box, {33, 40, 21}, 1, kind}, 0.3f, 6);
    check_march(on, random_rays(draw, 40, 2.0f, 6.0f), grid, stepping(0.02f));
    check_march(on, random_rays(draw, 40, 2.0f, 500.0f), grid, stepping(0.01f, 0.02f));
  }
}

BACKEND_TEST("march honours per-ray bounds and the sample cap") {
  dice draw(3);
  const oracle::grid grid = random_grid(draw, {uneven_box, {12, 12, 12}}, 0.9f);
  auto rays = random_rays(draw, 64);
  for (mk::ray& r : rays) {
    r.t_min = draw.uniform(-2.0f, 3.0f);
    r.t_max = r.t_min + draw.uniform(-0.5f, 5.0f);
  }
  mk::march_options options = stepping(0.01f, 0.004f);
  const packed whole = check_march(on, rays, grid, options);
  for (const int cap : {0, 1, 31, 32, 33, 70}) {
    CAPTURE(cap);
    options.max_samples_per_ray = cap;
    const packed capped =
        cap == 0 ? march_scene(on, rays, grid, options) : check_march(on, rays, grid, options);
    int over = 0, kept = 0;
    for (int ray = 0; ray < whole.rays(); ++ray) {
      over += whole.count(ray) > cap ? 1 : 0;
      kept += std::clamp(whole.count(ray), 0, cap);
    }
    CHECK(over > 0);
    CHECK(capped.fields() == report_fields{kept, kept, 64, over, 0, 0, 0, cap});
  }
}

BACKEND_TEST("march leaves out masked rays, and reads jitter from a device counter") {
  dice draw(4);
  const oracle::grid cells = random_grid(draw, {uneven_box, {8, 8, 8}}, 0.9f);
  const auto host_rays = random_rays(draw, 40);
  mk::march_options options = stepping(0.05f);
  options.jitter = true;
  options.random = {5, 12};
  const packed all = check_march(on, host_rays, cells, options);

  std::vector<uint8_t> host_mask;
  packed expected;
  for (int ray = 0; ray < 40; ++ray) {
    host_mask.push_back(static_cast<uint8_t>(ray % 3 * 100));
    ray % 3 != 0 ? expected.append(all, ray, ray + 1) : expected.end_ray();
  }
  const auto mask = on.upload(host_mask);
  const auto counter = on.upload(std::vector<uint64_t>{10});
  const uploaded_rays rays(on, host_rays);
  mk::ray_batch batch = rays.batch();
  batch.mask = mask;
  options.random = {5, 2, counter.data()};
  const packed masked = run_march(on, batch, uploaded_grid(on, cells).view(), options);
  CHECK(masked.same_samples(expected));
  CHECK(masked.report.invalid_rays == 0);
}

BACKEND_TEST("march keeps the whole rays that fit") {
  dice draw(5);
  const oracle::grid grid = random_grid(draw, {uneven_box, {8, 8, 8}});
  const auto rays = random_rays(draw, 70);
  const packed whole = check_march(on, rays, grid, stepping(0.02f));
  const int total = whole.offsets.back();
  for (const int capacity : {0, 1, whole.offsets[35] - 1, whole.offsets[35], total - 1, total}) {
    CAPTURE(capacity);
    CHECK(march_scene(on, rays, grid, stepping(0.02f), capacity) == whole.prefix(capacity));
  }
}

BACKEND_TEST("march writes rays too long for the counting pass's notes") {
  dice draw(6);
  const oracle::grid grid = full_grid();
  // The notes hold about 5,000 steps a ray. Short rays lie between the long ones.
  auto rays = random_rays(draw, 24, 0.5f, 0.01f);
  for (int ray = 3; ray < 24; ray += 5) rays[ray] = {vec3(-0.9f) + draw.point(0.05f), vec3(1.0f)};
  for (mk::march_options options : {stepping(1.7e-4f), stepping(1e-4f, 1.2e-4f)}) {
    const packed whole = check_march(on, rays, grid, options, 100000);
    CHECK(whole.count(3) > 9000);
    CHECK(march_scene(on, rays, grid, options, 15000) == whole.prefix(15000));
    options.max_samples_per_ray = 7001;
    CHECK(check_march(on, rays, grid, options).report.rays_at_sample_cap == 5);
  }
}

BACKEND_TEST("march shares a group among several rays") {
  dice draw(7);
  const oracle::grid grid = random_grid(draw, {uneven_box, {20, 20, 20}, 2});
  for (const int count : {8192 + 1, 16384 + 3, 32768 + 5, 65536 + 9, 131072 + 21}) {
    CAPTURE(count);
    // Runs of rays that hit, at both ends and inside, among many that miss.
    std::vector<mk::ray> rays(count, {vec3(9.0f), vec3(1.0f)});
    for (const int first : {0, count / 3, count - 70}) {
      for (int ray = first; ray < first + 70; ++ray) {
        if (draw.chance(0.8f)) rays[ray] = random_rays(draw, 1)[0];
      }
    }
    mk::march_options options = stepping(0.013f);
    options.jitter = true;
    options.max_samples_per_ray = count % 3 == 0 ? 60 : 1000;
    const packed whole = check_march(on, rays, grid, options);
    const int capacity = whole.offsets[count / 3 + 37] + 1;
    if (count > 65536) CHECK(march_scene(on, rays, grid, options, capacity) == whole.prefix(capacity));
  }
}
