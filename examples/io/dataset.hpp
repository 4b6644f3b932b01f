// Loads a scene of posed images: its transforms*.json files and the images that they name.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "examples/io/image.hpp"
#include "examples/io/transforms.hpp"

namespace io {

struct view {
  std::filesystem::path file;
  pose camera_to_world{};
  intrinsics camera;  ///< Its width and height are the picture's.
  image picture;
  std::vector<std::uint8_t> mask = {};  ///< Empty, or 0 at each pixel that is to be left out.
};

struct dataset {
  std::vector<view> train, test;  ///< In the files' order. Neither is empty.
  scene_bounds bounds;            ///< From the training file.
  bool held_out = false;   ///< There was no test split, so `test` is views 0, 8, 16, ... of those found.
  bool synthetic = false;  ///< It gives angles and no focal lengths, as NeRF-synthetic does.
  std::vector<std::string> warnings;  ///< For the user: all that was absent, changed or not used.
};

/// `path` is a JSON file, or a folder with transforms_train.json, transforms.json or one other
/// transforms*.json. The test split is its own list, or else transforms_test.json beside it. A frame whose
/// image is absent is skipped with a warning. Images are decoded on `threads` threads; 0 means one per core.
dataset read_dataset(const std::filesystem::path& path, unsigned threads = 0);

}  // namespace io
