// The training loop: rounds of one upkeep and a few steps, until the time or the steps are spent.
#pragma once

#include <cmath>
#include <cstdio>

#include "examples/train_nerf/model.hpp"
#include "examples/train_nerf/results.hpp"

namespace nerf {

/// Rises over the first steps, and falls along a cosine to a hundredth as the budget runs out.
inline float learning_rate_at(const settings& config, int step, double seconds) {
  const double spent =
      std::min(std::max(static_cast<double>(step) / config.steps, seconds / config.seconds), 1.0);
  const double ramp = std::min((step + 1.0) / config.ramp_steps, 1.0);
  return static_cast<float>(config.learning_rate * ramp * (0.505 + 0.495 * std::cos(3.14159265 * spent)));
}

class progress_printer {
 public:
  bool due(double seconds) const { return step_ == 0 || seconds - seconds_ >= std::max(1.0, seconds_ / 5); }

  void print(int step, double seconds, const batch_summary& batch) {
    std::printf("step %6d  %6.1f s  %7.1f steps/s  %6d rays  batch PSNR %5.2f dB\n", step, seconds,
                (step - step_) / (seconds - seconds_), batch.rays, to_psnr(batch.mean_squared_error));
    std::fflush(stdout);
    step_ = step;
    seconds_ = seconds;
  }

 private:
  int step_ = 0;
  double seconds_ = 0;
};

/// Returns the number of steps. `clock` began with the training. The host waits once a round, to read it.
template <class Executor>
int train(const Executor& ex, model<Executor>& learner, const settings& config,
          const common::stopwatch& clock) {
  std::unique_ptr<replay<Executor>> captured_step;
  progress_printer progress;
  int step = 0;
  double slow_round = 0;
  for (int round = 0;; ++round) {
    const double start = clock.seconds();
    const auto run_round = [&](const auto& take_step) {
      learner.upkeep();
      for (int i = 0; i < upkeep_interval && step < config.steps; ++i, ++step) {
        learner.set_schedule(step, learning_rate_at(config, step, start));
        take_step();
      }
    };
    const auto plain_step = [&] { learner.step(); };
    if (!captured_step) {
      run_round(plain_step);  // Grows the scratch, which a capture may not do.
      captured_step = std::make_unique<replay<Executor>>(ex, plain_step);
    } else if (round % 32 == 8) {
      learner.time().measure([&] { run_round(plain_step); });
    } else {
      run_round(*captured_step);
    }
    check(ex.synchronize());

    const double now = clock.seconds();
    slow_round = round == 0 ? 0 : std::max(now - start, 0.98 * slow_round);
    const bool finished = step >= config.steps || now + 2 * slow_round >= config.seconds;
    if (finished || progress.due(now)) progress.print(step, now, learner.last_batch());
    if (finished) return step;
  }
}

}  // namespace nerf
