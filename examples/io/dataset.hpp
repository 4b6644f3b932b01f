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
};

struct dataset {
  std::vector<view> train, test;  ///< In the files' order. Neither is empty.
  scene_bounds bounds;            ///< From the training file.
  bool held_out = false;  ///< There was no test split, so `test` is views 0, 8, 16, ... of those found.
  std::vector<std::string>
      warnings;  ///< For the user: absent images, rescaled cameras, views in both splits.
};

/// `path` is a JSON file, or a folder with transforms_train.json, transforms.json or one other
/// transforms*.json. transforms_test.json beside it is the test split. A frame whose image is absent is
/// skipped with a warning. Images are decoded on `threads` threads; 0 means one per core.
dataset read_dataset(const std::filesystem::path& path, unsigned threads = 0);

}  // namespace io
