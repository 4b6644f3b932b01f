// Each `#if MISTAKE == n` block must fail to compile, and its first error must hold the text after the
// number; or compile, if that text is a warning. After "alone:", that must be its only error. Those from 100
// on go through nvcc, those from 200 on through clang, and the others through the C++ compiler. See run.sh.
#if defined(__CUDACC__)
#include <marchkit/marchkit.cuh>
#else
#include <marchkit/marchkit.hpp>
#endif

using namespace marchkit;

struct arrays {
  span<float> floats;
  span<double> doubles;
  span<int32_t> ints;
  span<uint32_t> unsigned_ints;
  ray_batch rays;
  packed_samples samples;
  density_grid_view state;
  mutable_grid_view grid;
  scratch_view scratch;
};

/// Neither a functor nor a grid.
struct inert {};

struct owning_predicate {
  std::vector<float> radii;
  bool operator()(vec3 p) const { return length(p) < radii[0]; }
};

struct host_predicate {
  bool operator()(vec3 p) const { return p.x > 0.0f; }
};
struct host_field {
  radiance operator()(const sample& s) const { return {1.0f, s.position}; }
};
struct host_writer {
  void operator()(int /*index*/, int /*ray*/, const sample& /*s*/) const {}
};
struct host_item {
  void operator()(int64_t /*i*/) const {}
};
struct host_grid {
  bool occupied(vec3 p) const { return p.x > 0.0f; }
  box bounds() const { return {vec3(-1), vec3(1)}; }
};

void mistakes(const arrays& a) {
#if MISTAKE == 1  // density and alpha must be float, half or bfloat16.
  check(compute_weights(cpu{}, a.samples, from_density(a.doubles), a.floats, a.scratch));
#elif MISTAKE == 2   // values must be float, half or bfloat16.
  check(composite(cpu{}, a.samples, from_density(a.floats), a.doubles, {}, {}, a.scratch));
#elif MISTAKE == 3   // wrap the array in from_density() or from_alpha().
  check(composite(cpu{}, a.samples, a.floats, a.floats, {}, {}, a.scratch));
#elif MISTAKE == 4   // wrap the array in from_density() or from_alpha().
  check(compute_weights(cpu{}, a.samples, a.floats, a.floats, a.scratch));
#elif MISTAKE == 5   // the first argument must be an executor: cpu{} or gpu{stream}.
  check(march(nullptr, a.rays, a.grid, {}, a.samples, a.scratch));
#elif MISTAKE == 6   // a grid needs the members bool occupied(vec3) const and box bounds() const.
  check(march(cpu{}, a.rays, inert{}, {}, a.samples, a.scratch));
#elif MISTAKE == 7   // cell mode needs a grid with the members geometry() and occupied(grid_cell).
  check(march_cells(cpu{}, a.rays, host_grid{}, {}, a.samples, a.scratch));
#elif MISTAKE == 8   // a writer must have operator()(int index, int ray, const sample&) const.
  check(march(cpu{}, a.rays, a.grid, {}, a.samples, inert{}, a.scratch));
#elif MISTAKE == 9   // a field must have radiance operator()(const sample&) const.
  check(render(cpu{}, a.rays, a.grid, inert{}, {}, {}));
#elif MISTAKE == 10  // a functor must be trivially copyable, so hold views in it and not containers.
  check(build_grid_where(cpu{}, owning_predicate{}, a.grid));
#elif MISTAKE == 11  // a predicate must have bool operator()(vec3) const
  check(build_grid_where(cpu{}, inert{}, a.grid));
#elif MISTAKE == 12  // a grid's field must have float operator()(vec3) const.
  check(update_grid(cpu{}, inert{}, {}, a.state, a.scratch));
#elif MISTAKE == 13  // input and output must have the same type, or both be float, half or bfloat16.
  check(inclusive_sum(cpu{}, a.samples, a.floats, a.ints, a.scratch));
#elif MISTAKE == 14  // an operator must take two values and return one
  check(inclusive_scan(cpu{}, a.samples, a.floats, inert{}, 0.0f, a.floats, a.scratch));
#elif MISTAKE == 15  // indices must be signed integers of 32 or 64 bits.
  check(ray_indices_from_offsets(cpu{}, a.samples, a.unsigned_ints));
#elif MISTAKE == 16  // a buffer's elements must be trivially copyable.
  make_buffer<std::string>(cpu{}, 1);
#elif MISTAKE == 17  // the GPU executor needs a CUDA compiler
#include <marchkit/exec/gpu.cuh>
#elif MISTAKE == 18  // alone: a call for one ray takes the grid's view, so pass grid.view().
  for (sample s : march_ray(ray{}, occupancy_grid(cpu{}, a.grid.shape(), occupancy::full), {}))
    a.floats[0] += s.width();
#elif MISTAKE == 19  // alone: a call for one ray takes the grid's view, so pass grid.view().
  a.floats[0] = first_hit(ray{}, density_grid(cpu{}, a.grid.shape(), occupancy::full)).t;
#elif MISTAKE == 20  // alone: a bare pointer has no size, so pass span(pointer, size).
  check(compute_weights(cpu{}, a.samples, from_density(a.floats.data()), a.floats, a.scratch));
#elif MISTAKE == 21  // alone: this array has the wrong type of element for this view.
  check(compute_weights(cpu{}, a.samples, from_density(a.floats), a.doubles, a.scratch));
#elif MISTAKE == 22  // alone: this array has the wrong number of channels; see interleaved<C>(array).
  check(camera_rays(cpu{}, camera{}, a.floats, {}));
#elif MISTAKE == 23  // alone: this array is const, but the view is an output.
  check(compute_weights(cpu{}, a.samples, from_density(a.floats), span<const float>(a.floats), a.scratch));
#elif MISTAKE == 24  // alone: a bare pointer has no size, so pass span(pointer, size).
  check(compute_weights(cpu{}, a.samples, from_density(a.floats), a.floats.data(), a.scratch));
#elif MISTAKE == 25  // alone: this array has the wrong type of element for this view.
  composite_outputs().opacity = a.ints;
#elif MISTAKE == 26  // an activation must have float operator()(float raw) const.
  check(compute_weights(cpu{}, a.samples, from_density(activated(a.floats, inert{})), a.floats, a.scratch));
#elif MISTAKE == 27  // a loss must have ray_result<C> operator()(int ray, const ray_result<C>&) const.
  check(composite_loss(cpu{}, a.samples, from_density(a.floats), a.floats, inert{}, {}, {}, a.scratch));
#else
  check(build_grid_where(cpu{}, host_predicate{}, a.grid));
#endif
}

void dangling([[maybe_unused]] arrays& a, composite_options& options) {
  using floats = std::vector<float>;
#if MISTAKE == 30  // warning: this view would outlive the temporary that owns its memory
  options.background = floats{1};
#elif MISTAKE == 31   // warning: this view would outlive the temporary that owns its memory
  options.background = interleaved<3>(floats{1, 1, 1});
#elif MISTAKE == 32   // warning: this view would outlive the temporary that owns its memory
  a.floats = make_buffer<float>(cpu{}, 1);
#elif MISTAKE == 33   // warning: this view would outlive the temporary that owns its memory
  a.rays.origins = std::vector<vec3>(1);
#elif MISTAKE == 34   // warning: this view would outlive the temporary that owns its memory
  a.rays.t_max = floats{1};
#elif MISTAKE == 35   // warning: this view would outlive the temporary that owns its memory
  a.rays = ray_buffer(cpu{}, 1);
#elif MISTAKE == 36   // warning: this view would outlive the temporary that owns its memory
  a.scratch = workspace(cpu{});
#elif MISTAKE == 37   // warning: this view would outlive the temporary that owns its memory
  a.grid = occupancy_grid(cpu{}, a.grid.shape(), occupancy::full);
#elif MISTAKE == 130  // warning: this view would outlive the temporary that owns its memory
  options.background = floats{1};
#elif MISTAKE == 201  // warning: will be destroyed at the end of the full-expression
  const view<const float> kept = floats{1};
#elif MISTAKE == 202  // warning: will be destroyed at the end of the full-expression
  const composite_options kept{floats{1}};
#else
  options.background = a.floats.first(1);
  check(compute_weights(cpu{}, a.samples, from_alpha(floats{1}), floats{0}, workspace(cpu{})));
#endif
}

#if defined(__CUDACC__)
void gpu_mistakes(const arrays& a) {
#if MISTAKE == 101  // a_functor_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE
  check(build_grid_where(gpu{}, host_predicate{}, a.grid));
#elif MISTAKE == 102  // a_functor_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE
  check(render(gpu{}, a.rays, a.grid, host_field{}, {}, {}));
#elif MISTAKE == 103  // a_functor_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE
  check(march(gpu{}, a.rays, a.grid, {}, a.samples, host_writer{}, a.scratch));
#elif MISTAKE == 104  // the_members_of_a_grid_for_the_gpu_must_be_marked_MARCHKIT_HOST_DEVICE
  check(march(gpu{}, a.rays, host_grid{}, {}, a.samples, a.scratch));
#elif MISTAKE == 105  // calling a __host__ function("host_item::operator ()
  check(gpu{}.for_each(a.floats.size(), host_item{}));
#elif MISTAKE == 106  // a group has 1, 2, 4, 8, 16 or 32 lanes.
  static_cast<void>(warp_part<12>{});
#elif MISTAKE == 107  // sorting on the GPU needs CUB, so include <marchkit/host/sort.cuh>.
  check(sort_samples(gpu{}, a.samples, a.floats, a.ints, a.scratch));
#else
  check(fill_grid(gpu{}, occupancy::full, a.grid));
#endif
}
#endif
