#include "examples/train_nerf/results.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "examples/common/pixels.hpp"

namespace nerf {
namespace {

double mean_psnr(const results& found) {
  return std::accumulate(found.view_psnr.begin(), found.view_psnr.end(), 0.0) /
         static_cast<double>(found.view_psnr.size());
}

template <class T>
nlohmann::ordered_json or_null(const std::optional<T>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

}  // namespace

double to_psnr(double mean_squared_error) { return -10 * std::log10(std::max(mean_squared_error, 1e-10)); }

double psnr(const std::vector<marchkit::vec3>& picture, const photo& view, float background) {
  const io::image& truth = view.picture;
  double sum = 0, pixels = 0;
  for (size_t i = 0; i < picture.size(); ++i) {
    if (!view.mask.empty() && view.mask[i] == 0) continue;
    ++pixels;
    const double alpha = truth.rgba[4 * i + 3] / 255.0;
    for (int c = 0; c < 3; ++c) {
      const double error = picture[i][c] - (truth.rgba[4 * i + c] / 255.0 * alpha + background * (1 - alpha));
      sum += error * error;
    }
  }
  return to_psnr(sum / (3 * pixels));
}

void prepare_output(const std::string& folder) {
  std::error_code problem;
  std::filesystem::create_directories(folder, problem);
  if (problem) throw std::runtime_error(folder + ": cannot make the folder: " + problem.message());
}

void write_view(const std::string& folder, size_t index, const std::vector<marchkit::vec3>& picture,
                int width) {
  char name[32];
  std::snprintf(name, sizeof(name), "test_%03zu.png", index);
  io::write_png(std::filesystem::path(folder) / name, width, static_cast<int>(picture.size()) / width, 3,
                common::to_bytes(picture));
}

void write_metrics(const std::string& folder, const results& found) {
  const nlohmann::ordered_json metrics{{"psnr", mean_psnr(found)},
                                       {"train_seconds", found.train_seconds},
                                       {"steps", found.steps},
                                       {"test_views", found.view_psnr.size()},
                                       {"peak_gpu_bytes", or_null(found.peak_gpu_bytes)},
                                       {"marchkit_share", or_null(found.marchkit_share)},
                                       {"view_psnr", found.view_psnr}};
  const std::filesystem::path path = std::filesystem::path(folder) / "metrics.json";
  std::ofstream file(path);
  if (!(file << metrics.dump(2) << '\n' << std::flush))
    throw std::runtime_error(path.string() + ": cannot write");
}

void print_results(const results& found, float background) {
  std::printf("trained: %d steps in %.2f s\n", found.steps, found.train_seconds);
  if (found.marchkit_share) std::printf("marchkit's share of a step: %.1f%%\n", 100 * *found.marchkit_share);
  if (found.peak_gpu_bytes)
    std::printf("peak GPU memory: %.2f GB\n", static_cast<double>(*found.peak_gpu_bytes) / 1e9);
  std::printf("test PSNR: %.2f dB, the mean over %zu views on %s (published figures may use other views)\n",
              mean_psnr(found), found.view_psnr.size(), background == 1 ? "white" : "grey");
}

}  // namespace nerf
