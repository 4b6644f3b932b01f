#include "composite.hpp"
#include "composite_chunk.hpp"

MARCHKIT_TORCH_EXPORT_AS(composite_raw_density, composite, marchkit::cpu, native::raw_density,
                         native::raw_values)
MARCHKIT_TORCH_EXPORT_AS(composite_chunk_density, composite_chunk, marchkit::cpu, native::raw_density)
