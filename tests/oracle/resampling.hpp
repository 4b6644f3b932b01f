#pragma once

// Resampling of one ray, in float64 and straight from the definitions.

#include <algorithm>

#include "tests/oracle/along_rays.hpp"

namespace oracle {

/// One ray's rows of an array.
inline reals rows_of(const reals& array, const std::vector<int32_t>& offsets, int ray) {
  return {array.begin() + offsets[ray], array.begin() + offsets[ray + 1]};
}

/// Where the bins have gathered this fraction of their mass.
inline double quantile(const reals& starts, const reals& ends, const reals& masses, double fraction) {
  double left = fraction * std::accumulate(masses.begin(), masses.end(), 0.0);
  size_t i = 0;
  while (i + 1 < masses.size() && left >= masses[i]) left -= masses[i++];
  return starts[i] + times(ends[i] - starts[i], left / masses[i]);
}

struct bins {
  reals edges, centers;
};

inline bins resample_centers(const reals& edges, const reals& cdf, int n, double offset) {
  reals masses;
  for (size_t i = 1; i < cdf.size(); ++i) masses.push_back(cdf[i] - cdf[i - 1]);
  const reals ends(edges.begin() + 1, edges.end());
  bins result{reals(n + 1, edges.front()), {}};
  for (int k = 0; k < n; ++k)
    result.centers.push_back(ends.empty() ? edges[0] : quantile(edges, ends, masses, (k + offset) / n));
  result.edges[n] = edges.back();
  if (n == 1) return result;
  for (int k = 1; k < n; ++k) result.edges[k] = (result.centers[k - 1] + result.centers[k]) / 2;
  result.edges[0] = std::fmax(edges.front(), 2 * result.centers[0] - result.edges[1]);
  result.edges[n] = std::fmin(edges.back(), 2 * result.centers[n - 1] - result.edges[n - 1]);
  return result;
}

inline bins with_midpoints(const reals& edges) {
  bins result{edges, {}};
  for (size_t k = 1; k < edges.size(); ++k) result.centers.push_back((edges[k - 1] + edges[k]) / 2);
  return result;
}

inline bins resample_edges(const reals& starts, const reals& ends, reals weights, int n, double offset) {
  const double missing = std::fmax(1e-5 - std::accumulate(weights.begin(), weights.end(), 0.0), 0.0);
  for (double& weight : weights) weight += missing / static_cast<double>(weights.size());
  reals edges;
  for (int j = 0; j <= n; ++j) edges.push_back(quantile(starts, ends, weights, (j + offset) / (n + 1)));
  return with_midpoints(edges);
}

inline reals interlevel(const reals& edges, const reals& cdf, const reals& proposal_edges,
                        const reals& proposal_cdf) {
  reals loss;
  for (size_t i = 1; i < edges.size(); ++i) {
    double bound = 0;
    for (size_t j = 1; j < proposal_edges.size(); ++j) {
      if (proposal_edges[j - 1] <= edges[i] && proposal_edges[j] > edges[i - 1])
        bound += proposal_cdf[j] - proposal_cdf[j - 1];
    }
    const double w = cdf[i] - cdf[i - 1];
    loss.push_back(std::pow(std::fmax(0, w - bound), 2) / (w + 1e-7));
  }
  return loss;
}

}  // namespace oracle
