#pragma once

#include "../../../ray/detail/point_field.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

template <class Executor, class Field>
void require_point_field() {
  static_assert(is_device_lambda<Field> || is_point_field<Field>,
                "marchkit: this field must have float operator()(vec3) const.");
  if constexpr (point_field_takes_ray<Field>) {
    require_functor<Executor, Field, vec3, int>();
  } else {
    require_functor<Executor, Field, vec3>();
  }
}

}  // namespace marchkit::detail
