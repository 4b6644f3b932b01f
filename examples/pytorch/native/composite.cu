#include "composite.hpp"

MARCHKIT_TORCH_EXPORT(composite)
