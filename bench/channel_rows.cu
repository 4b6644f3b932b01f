#include "bench/compositing.hpp"

namespace bench {
namespace {

template <class T, int Channels, class Executor>
void add_rows(context<Executor>& shared, const std::string& type) {
  using arrays = compositing<T, Channels, Executor>;
  const auto add = [&](const std::string& operation, void (arrays::*run)()) {
    add_row(shared, "channels/" + operation + "/" + std::to_string(Channels) + "-" + type,
            [run](row<Executor>& r) {
              const sample_set<Executor> set(r.executor, r.shared.frame());
              (arrays{r, set}.*run)();
            });
  };
  add("composite_forward", &arrays::forward);
  add("composite_backward", &arrays::backward);
  add("accumulate", &arrays::accumulate);
}

template <int... Channels, class Executor>
void add_counts(context<Executor>& shared) {
  (add_rows<float, Channels>(shared, "float"), ...);
  (add_rows<mk::float16, Channels>(shared, "half"), ...);
}

}  // namespace

template <class Executor>
void add_channel_rows(context<Executor>& shared) {
  add_counts<1, 3, 4, 16, 64>(shared);
}

#if defined(__CUDACC__)
template void add_channel_rows(context<mk::gpu>&);
#endif

}  // namespace bench
