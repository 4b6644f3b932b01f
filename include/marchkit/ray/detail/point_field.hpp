#pragma once

// A field of one float, which surfaces and tracking call at points.

#include "../../core/vec3.hpp"

namespace marchkit::detail {

template <class Field>
inline constexpr bool point_field_takes_ray = accepts<const Field&, vec3, int>;
template <class Field>
inline constexpr bool is_point_field = point_field_takes_ray<Field> || accepts<const Field&, vec3>;

template <class Field>
MARCHKIT_INLINE float value_at_point(const Field& field, vec3 p, [[maybe_unused]] int64_t ray) {
  static_assert(is_point_field<Field>, "marchkit: this field must have float operator()(vec3) const.");
  if constexpr (point_field_takes_ray<Field>) {
    return field(p, static_cast<int>(ray));
  } else {
    return field(p);
  }
}

}  // namespace marchkit::detail
