#include "examples/io/nrrd_orientation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "examples/io/nrrd_text.hpp"

namespace io::detail {
namespace {

/// What turns a space's axes into left, posterior and superior.
direction signs_of(std::string_view space, std::vector<std::string>& warnings) {
  const std::string name = lower_case(space);
  if (is_among(name, "ras rast right-anterior-superior right-anterior-superior-time")) return {-1, -1, 1};
  if (is_among(
          name,
          "las last left-anterior-superior left-anterior-superior-time 3d-left-handed 3d-left-handed-time"))
    return {1, -1, 1};
  if (!name.empty() && !is_among(name,
                                 "lps lpst left-posterior-superior left-posterior-superior-time scanner-xyz "
                                 "scanner-xyz-time 3d-right-handed 3d-right-handed-time")) {
    warnings.push_back("the space " + quote(space) + " is unknown, so its axes are taken as they are");
  }
  return {1, 1, 1};
}

}  // namespace

orientation find_orientation(std::array<direction, 3> axes, std::string_view space,
                             std::vector<std::string>& warnings) {
  const direction signs = signs_of(space, warnings);
  for (direction& axis : axes) {
    const double length = std::hypot(axis[0], axis[1], axis[2]);
    for (std::size_t a = 0; a < 3; ++a) axis[a] *= signs[a] / length;
  }
  const auto alignment = [&](const std::array<std::size_t, 3>& source) {
    return std::fabs(axes[source[0]][0]) + std::fabs(axes[source[1]][1]) + std::fabs(axes[source[2]][2]);
  };
  orientation best;
  for (auto source = best.source; std::next_permutation(source.begin(), source.end());) {
    if (alignment(source) > alignment(best.source)) best.source = source;
  }
  double cosine = 1;
  for (std::size_t a = 0; a < 3; ++a) {
    best.reversed[a] = axes[best.source[a]][a] < 0;
    cosine = std::fmin(cosine, std::fabs(axes[best.source[a]][a]));
  }
  if (const auto degrees = std::lround(std::acos(cosine) * 57.29578); degrees > 0) {
    warnings.push_back("'space directions' are oblique by up to " + std::to_string(degrees) +
                       " degrees; each is taken as the nearest axis");
  }
  return best;
}

void reorient(volume& stored, const orientation& turn) {
  if (turn.source == orientation().source && turn.reversed == orientation().reversed) return;
  const std::array<std::int64_t, 3> file_strides{1, stored.sizes[0],
                                                 std::int64_t{stored.sizes[0]} * stored.sizes[1]};
  volume turned{{}, {}, {}, std::move(stored.warnings)};
  std::array<std::int64_t, 3> strides{};
  std::int64_t first = 0;
  for (std::size_t a = 0; a < 3; ++a) {
    turned.sizes[a] = stored.sizes[turn.source[a]];
    turned.spacings[a] = stored.spacings[turn.source[a]];
    strides[a] = file_strides[turn.source[a]] * (turn.reversed[a] ? -1 : 1);
    if (turn.reversed[a]) first -= strides[a] * (turned.sizes[a] - 1);
  }
  turned.values.reserve(stored.values.size());
  for (int z = 0; z < turned.sizes[2]; ++z) {
    for (int y = 0; y < turned.sizes[1]; ++y) {
      for (int x = 0; x < turned.sizes[0]; ++x)
        turned.values.push_back(stored.values[first + x * strides[0] + y * strides[1] + z * strides[2]]);
    }
  }
  stored = std::move(turned);
}

}  // namespace io::detail
