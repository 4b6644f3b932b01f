#include "composite.hpp"
#include "composite_chunk.hpp"

MARCHKIT_TORCH_EXPORT_AS(composite_raw_alpha, composite, marchkit::cpu, native::raw_alpha, native::raw_values)
MARCHKIT_TORCH_EXPORT_AS(composite_chunk_alpha, composite_chunk, marchkit::cpu, native::raw_alpha)
