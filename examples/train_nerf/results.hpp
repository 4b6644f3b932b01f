// Scores the test views, and writes what was found.
#pragma once

#include <cstdint>
#include <marchkit/core/vec3.hpp>
#include <optional>
#include <string>
#include <vector>

#include "examples/train_nerf/scene.hpp"

namespace nerf {

struct results {
  int steps = 0;
  double train_seconds = 0;
  std::vector<double> view_psnr;
  std::optional<double> marchkit_share;
  std::optional<std::uint64_t> peak_gpu_bytes;
};

/// For values in [0, 1]. At most 100 dB.
double to_psnr(double mean_squared_error);

/// Against a photograph laid over a grey.
double psnr(const std::vector<marchkit::vec3>& picture, const photo& view, float background);

/// Makes the folder, so that a bad path is found before the training and not after it.
void prepare_output(const std::string& folder);
void write_view(const std::string& folder, size_t index, const std::vector<marchkit::vec3>& picture,
                int width);
void write_metrics(const std::string& folder, const results& found);
void print_results(const results& found, float background);

}  // namespace nerf
