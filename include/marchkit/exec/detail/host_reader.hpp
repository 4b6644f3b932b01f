#pragma once

#include <vector>

#include "../../core/status.hpp"
#include "../../core/view.hpp"

namespace marchkit::detail {

/// Reads an array in an executor's memory from the host, a window at a time. Rows are best read in order.
template <class Executor, class T, int Channels>
class host_reader {
 public:
  /// A copy that fails is noted in `result`, and what it should have brought reads as 0.
  host_reader(const Executor& executor, view<const T, Channels> array, status& result)
      : executor_(executor), array_(array), result_(result) {}

  computed<T> operator()(int64_t row, int channel = 0) {
    const int64_t place = row * array_.row_stride() + channel * array_.channel_stride();
    if (place < first_ || place >= first_ + static_cast<int64_t>(window_.size())) fetch(place);
    return decode<T>(window_[static_cast<size_t>(place - first_)]);
  }

 private:
  static constexpr int64_t window_size = 8192;

  /// Windows stay between the array's lowest and highest element, whatever the signs of its strides.
  void fetch(int64_t place) {
    const int64_t down = (array_.rows() - 1) * array_.row_stride(),
                  across = (array_.channels() - 1) * array_.channel_stride();
    const int64_t lowest = lesser<int64_t>(down, 0) + lesser<int64_t>(across, 0);
    const int64_t highest = greater<int64_t>(down, 0) + greater<int64_t>(across, 0);
    first_ = place - (place - lowest) % window_size;
    window_.assign(static_cast<size_t>(lesser(highest + 1 - first_, int64_t{window_size})), T{});
    if (result_.ok())
      result_ = executor_.copy(window_.data(), array_.base() + first_, window_.size() * sizeof(T));
  }

  const Executor& executor_;
  view<const T, Channels> array_;
  status& result_;
  std::vector<T> window_;
  int64_t first_ = 0;
};

}  // namespace marchkit::detail
