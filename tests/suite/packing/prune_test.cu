#include <marchkit/batch/prune.hpp>
#include <marchkit/host/sample_buffer.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;
using indices = std::vector<int32_t>;
using flags = std::vector<uint8_t>;

/// Rows outside the rays are set, and must not be kept. Any byte but 0 is true.
flags random_flags(const ray_shape& shape, double share) {
  flags keep;
  for (const double draw : shape.random_rows(0, 1, 3)) keep.push_back(draw >= share ? 0 : 0x80);
  return keep;
}

template <class Executor>
struct pruned {
  mk::sample_buffer<Executor> samples;
  mk::buffer<int32_t, Executor> sources;
  mk::buffer<uint8_t, Executor> scratch;

  pruned(const backend<Executor>& on, const mk::segments& input, int capacity)
      : samples(on.executor, input.rays(), capacity),
        sources(on.template allocate<int32_t>(capacity)),
        scratch(on.template allocate<uint8_t>(mk::prune_scratch_bytes(input))) {}

  void check(const ray_shape& shape, const flags& keep) const {
    INFO(shape.name, ", capacity: ", samples.capacity());
    indices offsets{0}, kept, rays;
    for (int ray = 0; ray < shape.rays(); ++ray) {
      for (int i = shape.offsets[ray]; i < shape.offsets[ray + 1]; ++i) {
        if (keep[i] != 0) kept.push_back(i), rays.push_back(ray);
      }
      offsets.push_back(static_cast<int32_t>(kept.size()));
    }
    const auto whole_rays =
        std::upper_bound(offsets.begin(), offsets.end(), samples.capacity()) - offsets.begin() - 1;
    const int32_t stored = offsets[whole_rays];
    std::fill(offsets.begin() + whole_rays, offsets.end(), stored);
    CHECK(samples.offsets().to_host() == offsets);
    CHECK(samples.report().samples_needed == static_cast<int64_t>(kept.size()));
    CHECK(samples.report().samples == stored);
    CHECK(samples.report().whole_rays == whole_rays);

    const auto live = [&](auto values) { return values.resize(stored), values; };
    reals starts, ends;
    for (const int i : kept) starts.push_back(shape.t_starts[i]), ends.push_back(shape.t_ends[i]);
    CHECK(live(sources.to_host()) == live(kept));
    CHECK(live(samples.ray_indices().to_host()) == live(rays));
    CHECK(live(download(samples.t_starts())) == live(starts));
    CHECK(live(download(samples.t_ends())) == live(ends));
  }
};

template <class Executor>
void check_prune(const backend<Executor>& on, const ray_shape& shape, double share, int capacity) {
  device_rays rays(on, shape);
  const flags keep = random_flags(shape, share);
  const auto mask = on.upload(keep);
  pruned out(on, rays.samples, capacity);
  on.run([&] { return mk::prune(on.executor, rays.samples, mask, out.samples, out.sources, out.scratch); });
  out.check(shape, keep);
}

/// Checks compute_visibility() and prune_invisible(), and returns the share of samples that are kept.
template <class Executor>
double check_visible(const backend<Executor>& on, const ray_shape& shape, const reals& sigma,
                     const mk::visibility_options& options, double threshold) {
  device_rays rays(on, shape);
  const auto density = upload_as(on, sigma);
  auto visible = rays.template per_sample<uint8_t>();
  pruned out(on, rays.samples, shape.capacity);
  const auto source = mk::from_density(density);
  on.run([&] {
    MARCHKIT_TRY(mk::compute_visibility(on.executor, rays.samples, source, options, visible, rays.scratch));
    return mk::prune_invisible(on.executor, rays.samples, source, options, out.samples, out.sources,
                               out.scratch);
  });
  const oracle::composite_arrays exact = oracle::composite({shape, true, 0, sigma, {}, {}});
  flags expected(shape.capacity, poison);
  shape.each_sample([&](int /*ray*/, int i) {
    expected[i] = exact.transmittance[i] >= options.early_stop_eps && exact.alpha[i] >= threshold;
  });
  CHECK(visible.to_host() == expected);
  out.check(shape, expected);
  return static_cast<double>(out.samples.report().samples) / shape.capacity;
}

}  // namespace

BACKEND_TEST("prune keeps the chosen samples in order, on every shape") {
  for (const ray_shape& shape : stress_shapes()) check_prune(on, shape, 0.6, shape.capacity);
  for (const double share : {0.0, 1.0}) check_prune(on, ray_shape::of_dense(4, 128), share, 512);
}

BACKEND_TEST("prune into a small capacity keeps the leading whole rays") {
  for (const int capacity : {0, 4, 5, 6, 40, 41, 254, 255}) check_prune(on, mixed_shape(), 1.0, capacity);
  check_prune(on, {"many rays", std::vector<int>(500, 3)}, 0.5, 400);
}

TEST_CASE("prune counts across many blocks" * doctest::test_suite("cpu")) {
  const ray_shape shape("large", std::vector<int>(3000, 41), 7, 300);
  for (const int capacity : {50000, 100000}) check_prune(backend<mk::cpu>(), shape, 0.5, capacity);
}

BACKEND_TEST("pruning twice carries the ray indices along") {
  const ray_shape shape = mixed_shape();
  device_rays rays(on, shape);
  const auto all = on.upload(flags(shape.capacity, 1));
  pruned first(on, rays.samples, shape.capacity), second(on, rays.samples, shape.capacity);
  ray_shape moved = shape;
  for (int32_t& offset : moved.offsets) offset -= shape.offsets[0];
  for (reals* t : {&moved.t_starts, &moved.t_ends})
    std::rotate(t->begin(), t->begin() + shape.offsets[0], t->end());
  const flags keep = random_flags(moved, 0.5);
  const auto mask = on.upload(keep);
  on.run([&] {
    MARCHKIT_TRY(mk::prune(on.executor, rays.samples, all, first.samples, {}, first.scratch));
    return mk::prune(on.executor, first.samples, mask, second.samples, second.sources, second.scratch);
  });
  second.check(moved, keep);
}

BACKEND_TEST("visibility stops early and drops faint samples") {
  for (const ray_shape& shape : {mixed_shape(), long_shape()}) {
    const double share = check_visible(on, shape, shape.random_rows(0, 60, 3), {1e-3f, 0.005f}, 0.005f);
    CHECK((share > 0.05 && share < 0.95));
  }
}

BACKEND_TEST("a cap on the alpha threshold saves a faint field from being pruned away") {
  ray_shape shape = ray_shape::of_dense(4, 200);
  shape.each_sample(
      [&](int /*ray*/, int i) { shape.t_ends[i] = static_cast<float>(shape.t_starts[i] + 0.005); });
  const reals sigma = shape.random_rows(0, 1, 3);
  const auto mean = on.upload(std::vector<float>{0.0025f});
  CHECK(check_visible(on, shape, sigma, {1e-4f, 0.01f}, 0.01) == 0);
  CHECK(std::fabs(check_visible(on, shape, sigma, {1e-4f, 0.01f, mean.data()}, 0.0025f) - 0.5) < 0.06);
}

BACKEND_TEST("gathering follows a prune, and its gradient scatters back") {
  constexpr int channels = 5, capacity = 200;
  for (const ray_shape& shape : {mixed_shape(), ray_shape("no samples", {0, 0})}) {
    INFO(shape.name);
    device_rays rays(on, shape);
    const flags keep = random_flags(shape, 0.5);
    const reals x = shape.random_rows(1, 2, 4, channels);
    const auto mask = on.upload(keep);
    const auto values = upload_as(on, x);
    pruned out(on, rays.samples, capacity);
    auto gathered = rays.filled(int64_t{capacity} * channels, -1), scattered = rays.per_sample(channels);
    const auto rows = [](auto& array) { return mk::interleaved<channels>(array); };
    on.run([&] {
      MARCHKIT_TRY(mk::prune(on.executor, rays.samples, mask, out.samples, out.sources, out.scratch));
      MARCHKIT_TRY(mk::gather_samples(on.executor, out.samples, out.sources, rows(values), rows(gathered)));
      return mk::gather_samples_backward(on.executor, out.samples, out.sources, rows(gathered),
                                         rows(scattered));
    });
    reals kept, masked(x.size());
    for (size_t i = 0; i < x.size(); ++i) {
      if (shape.live(i / channels) && keep[i / channels] != 0) kept.push_back(masked[i] = x[i]);
    }
    kept.resize(gathered.size(), -1);
    CHECK(download(gathered) == kept);
    CHECK(download(scattered) == masked);
  }
}

BACKEND_TEST("prune stays within its arrays whatever the offsets hold") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    device_rays rays(on, corrupt_shape(seed));
    const auto mask = on.upload(flags(rays.t_starts.size(), 1));
    pruned out(on, rays.samples, 500);
    on.run([&] { return mk::prune(on.executor, rays.samples, mask, out.samples, out.sources, out.scratch); });
    for (const int32_t offset : out.samples.offsets().to_host()) CHECK((offset >= 0 && offset <= 500));
  }
}

BACKEND_TEST("prune refuses bad arguments") {
  device_rays rays(on, tiny_shape());
  auto mask = rays.template per_sample<uint8_t>();
  pruned out(on, rays.samples, 60), other(on, mk::segments::dense(2, 3), 60);
  const auto& ex = on.executor;
  const auto source = mk::from_density(rays.t_starts);
  CHECK(refused(mk::prune(ex, rays.samples, mask.first(3), out.samples, out.sources, out.scratch), "keep"));
  CHECK(
      refused(mk::prune(ex, rays.samples, mask, other.samples, out.sources, out.scratch), "output.offsets"));
  CHECK(refused(mk::prune(ex, rays.samples, mask, out.samples, out.sources.first(3), out.scratch),
                "source_indices"));
  CHECK(refused(mk::prune(ex, rays.samples, mask, out.samples, out.sources, {}), "scratch"));
  CHECK(refused(mk::prune_invisible(ex, out.samples, mk::from_density(other.samples.t_starts()), {},
                                    out.samples, out.sources, out.scratch),
                "output"));
  CHECK(refused(mk::compute_visibility(ex, rays.samples, source, {std::nanf("")}, mask, {}),
                "options.early_stop_eps"));
  CHECK(refused(mk::compute_visibility(ex, rays.samples, source, {0.0f, std::nanf("")}, mask, {}),
                "options.alpha_threshold"));
  CHECK(refused(mk::gather_samples(ex, mk::segments::dense(-2, 3), out.sources, rays.t_starts, rays.t_ends),
                "samples.offsets"));
  CHECK((untouched(out.sources) && untouched(mask)));
}
