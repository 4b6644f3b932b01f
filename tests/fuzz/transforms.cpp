#include "examples/io/transforms.hpp"

#include "tests/fuzz/target.hpp"

void fuzz(std::string_view bytes) {
  const io::transforms parsed = io::parse_transforms(bytes);
  require(parsed.bounds.half_side() > 0);
  for (const io::frame& frame : parsed.frames) {
    const io::intrinsics camera = io::intrinsics_for(frame, 80, 60);
    require(camera.fl_x > 0 && camera.fl_y > 0 && !frame.file_path.empty());
  }
}
