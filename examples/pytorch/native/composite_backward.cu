#include "composite_backward.hpp"

MARCHKIT_TORCH_EXPORT(composite_backward)
