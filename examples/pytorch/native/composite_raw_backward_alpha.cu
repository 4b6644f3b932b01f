#include "activated_words.hpp"
#include "composite_backward.hpp"

MARCHKIT_TORCH_EXPORT_AS(composite_raw_backward_alpha, composite_backward, marchkit::cpu, native::raw_alpha,
                         native::raw_values)
