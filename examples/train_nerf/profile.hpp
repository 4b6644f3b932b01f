// Measures which share of the time goes to marchkit.
#pragma once

#include <optional>
#include <vector>

#include "examples/train_nerf/platform.hpp"

namespace nerf {

enum class part { marchkit, rest };

template <class Executor>
class profile {
 public:
  explicit profile(const Executor& ex) : stamps_(ex) {}

  /// The work queued from here on belongs to `owner`. Does nothing outside measure().
  void enter(part owner) {
    if (!measuring_ || (!owners_.empty() && owners_.back() == owner)) return;
    stamps_.record(owners_.size());
    owners_.push_back(owner);
  }

  /// Runs `work`, adds its times to the totals, and waits for the executor.
  template <class Work>
  void measure(const Work& work) {
    measuring_ = true;
    work();
    measuring_ = false;
    stamps_.record(owners_.size());
    for (size_t i = 0; i < owners_.size(); ++i)
      (owners_[i] == part::marchkit ? marchkit_ : rest_) += stamps_.seconds_between(i, i + 1);
    owners_.clear();
  }

  /// None if nothing was measured.
  std::optional<double> marchkit_share() const {
    if (marchkit_ + rest_ <= 0) return std::nullopt;
    return marchkit_ / (marchkit_ + rest_);
  }

 private:
  time_stamps<Executor> stamps_;
  std::vector<part> owners_;
  bool measuring_ = false;
  double marchkit_ = 0, rest_ = 0;
};

}  // namespace nerf
