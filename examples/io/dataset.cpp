#include "examples/io/dataset.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <future>
#include <set>
#include <thread>
#include <utility>

namespace io {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path find_training_file(const fs::path& path) {
  std::error_code code;
  if (!fs::is_directory(path, code)) return path;
  for (const char* name : {"transforms_train.json", "transforms.json"}) {
    if (is_file(path / name)) return path / name;
  }
  std::vector<fs::path> others;
  for (const auto& entry : fs::directory_iterator(path, code)) {
    const std::string name = detail::lower_case(entry.path().filename().string());
    if (name.rfind("transforms", 0) == 0 && fs::path(name).extension() == ".json")
      others.push_back(entry.path());
  }
  if (code) throw error(path.string() + ": cannot open: " + code.message());
  if (others.size() == 1) return others[0];
  throw error(path.string() + ": has no transforms_train.json or transforms.json" +
              (others.empty() ? "" : "; name one of its JSON files instead"));
}

/// Empty if there is no such image. Extensions are appended, since a name like "r_0.5" has none to replace.
fs::path find_image(const fs::path& stem) {
  for (const char* extension : {"", ".png", ".jpg", ".jpeg", ".PNG", ".JPG", ".JPEG"}) {
    if (is_file(stem.string() + extension)) return stem.string() + extension;
  }
  return {};
}

struct found_frame {
  frame described;
  fs::path file;
  fs::path mask;
  bool for_test = false;
};

/// instant-ngp's: what is not black in it is left out.
fs::path dynamic_mask_of(const fs::path& image) {
  return image.parent_path() / ("dynamic_mask_" + image.stem().string() + ".png");
}

/// Names the first of each kind of file that instant-ngp or nerfstudio would use.
void warn_of_unread_files(const std::vector<found_frame>& frames, std::vector<std::string>& warnings) {
  fs::path first[3];
  for (const found_frame& each : frames) {
    const fs::path folder = each.file.parent_path(), stem = each.file.stem();
    const fs::path kinds[] = {folder / (fs::path(each.described.file_path).filename().string() + ".alpha" +
                                        each.file.extension().string()),
                              folder / ("rays_" + stem.string() + ".dat"),
                              (folder.string() + "_2") / each.file.filename()};
    for (std::size_t k = 0; k < std::size(kinds); ++k) {
      if (first[k].empty() && is_file(kinds[k])) first[k] = kinds[k];
    }
  }
  for (const fs::path& file : first) {
    if (!file.empty()) warnings.push_back(file.string() + ": this file and those like it are not used");
  }
}

std::vector<found_frame> find_images(const transforms& parsed, const fs::path& json,
                                     std::vector<std::string>& warnings) {
  std::string unread;
  for (const std::string& key : parsed.unread_keys)
    unread += (unread.empty() ? "" : ", ") + detail::quote(key);
  if (!unread.empty()) warnings.push_back(json.string() + ": these keys are not used: " + unread);

  std::vector<found_frame> found;
  for (const frame& described : parsed.frames) {
    fs::path file = find_image(json.parent_path() / fs::path(described.file_path).lexically_normal());
    if (file.empty()) {
      warnings.push_back(json.string() + ": skipped a frame whose image is absent: " + described.file_path);
    } else {
      found.push_back({described, std::move(file),
                       described.mask_path.empty() ? fs::path() : json.parent_path() / described.mask_path});
    }
  }
  return found;
}

/// The frames that one of nerfstudio's lists names.
std::vector<found_frame> listed(std::vector<found_frame> frames, const std::vector<std::string>& names,
                                const transforms& parsed, const fs::path& json) {
  const auto normal = [](const std::string& name) { return fs::path(name).lexically_normal(); };
  std::set<fs::path> all, chosen;
  for (const frame& each : parsed.frames) all.insert(normal(each.file_path));
  for (const std::string& name : names) {
    if (all.count(normal(name)) == 0)
      throw error(json.string() + ": a list of file names has " + detail::quote(name) +
                  ", which is no frame's 'file_path'");
    chosen.insert(normal(name));
  }
  const auto other = [&](const found_frame& each) {
    return chosen.count(normal(each.described.file_path)) == 0;
  };
  frames.erase(std::remove_if(frames.begin(), frames.end(), other), frames.end());
  return frames;
}

/// The training frames and the test frames, each marked as such.
std::vector<found_frame> split_frames(const fs::path& train_json, dataset& result) {
  const transforms parsed = detail::parse_file(train_json, parse_transforms);
  result.bounds = parsed.bounds;
  std::vector<found_frame> frames = find_images(parsed, train_json, result.warnings), test;
  if (parsed.frames.empty()) throw error(train_json.string() + ": 'frames' is empty");
  if (frames.empty()) {
    throw error(train_json.string() + ": none of its images exists; the first is " +
                parsed.frames[0].file_path);
  }

  result.synthetic = !frames[0].described.x.focal_length && !frames[0].described.y.focal_length;
  warn_of_unread_files(frames, result.warnings);
  if (parsed.test_files) test = listed(frames, *parsed.test_files, parsed, train_json);
  if (parsed.train_files) frames = listed(frames, *parsed.train_files, parsed, train_json);

  const fs::path test_json = train_json.parent_path() / "transforms_test.json";
  if (test.empty() && is_file(test_json) && test_json.filename() != train_json.filename()) {
    test = find_images(detail::parse_file(test_json, parse_transforms), test_json, result.warnings);
    if (test.empty())
      result.warnings.push_back(test_json.string() +
                                ": has no images, so every 8th training view is held out");
  }
  result.held_out = test.empty();
  for (std::size_t i = 0; result.held_out && i < frames.size(); i += 8) frames[i].for_test = true;

  std::set<fs::path> test_files;
  for (found_frame& each : test) {
    each.for_test = true;
    test_files.insert(each.file);
  }
  const auto shared = std::remove_if(frames.begin(), frames.end(), [&](const found_frame& each) {
    return test_files.count(each.file) != 0;
  });
  if (shared != frames.end()) {
    result.warnings.push_back(train_json.string() + ": left " + std::to_string(frames.end() - shared) +
                              " of its views out of training, because they are test views too");
  }
  frames.erase(shared, frames.end());
  frames.insert(frames.end(), test.begin(), test.end());
  if (std::all_of(frames.begin(), frames.end(), [](const found_frame& each) { return each.for_test; })) {
    throw error(train_json.string() + ": no view is left for training once the test views are set aside");
  }
  return frames;
}

/// Takes out of `kept` the pixels that are black in the file, or with `keep_black` all others.
void apply_mask(const fs::path& file, bool keep_black, const image& picture,
                std::vector<std::uint8_t>& kept) {
  const image mask = read_image(file);
  if (mask.width != picture.width || mask.height != picture.height) {
    const auto size = [](const image& of) {
      return std::to_string(of.width) + " x " + std::to_string(of.height);
    };
    throw error(file.string() + ": the mask is " + size(mask) + ", but its image is " + size(picture));
  }
  kept.resize(mask.rgba.size() / 4, 1);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const bool black = (mask.rgba[4 * i] | mask.rgba[4 * i + 1] | mask.rgba[4 * i + 2]) == 0;
    if (black != keep_black) kept[i] = 0;
  }
}

view load_view(const found_frame& found) {
  image picture = read_image(found.file);
  const intrinsics camera = detail::within(
      found.file.string(), [&] { return intrinsics_for(found.described, picture.width, picture.height); });
  std::vector<std::uint8_t> kept;
  if (!found.mask.empty()) apply_mask(found.mask, false, picture, kept);
  if (is_file(dynamic_mask_of(found.file))) apply_mask(dynamic_mask_of(found.file), true, picture, kept);
  return {found.file, found.described.camera_to_world, camera, std::move(picture), std::move(kept)};
}

/// If several fail, it throws the first frame's error, whatever the threads' timing.
std::vector<view> load_views(const std::vector<found_frame>& frames, unsigned threads) {
  std::vector<view> views(frames.size());
  std::vector<std::exception_ptr> failures(frames.size());
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i = next++; i < frames.size(); i = next++) {
      try {
        views[i] = load_view(frames[i]);
      } catch (...) {
        failures[i] = std::current_exception();
        next = frames.size();
      }
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() + 1 < std::min<std::size_t>(threads, frames.size()))
    workers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& worker : workers) worker.get();
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return views;
}

bool is_resized(const axis_intrinsics& axis, int size) {
  return axis.size && *axis.size != static_cast<float>(size);
}

}  // namespace

dataset read_dataset(const fs::path& path, unsigned threads) {
  dataset result;
  const std::vector<found_frame> frames = split_frames(find_training_file(path), result);
  std::vector<view> views = load_views(frames, threads != 0 ? threads : std::thread::hardware_concurrency());
  int resized = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const frame& described = frames[i].described;
    resized +=
        is_resized(described.x, views[i].camera.width) || is_resized(described.y, views[i].camera.height);
    (frames[i].for_test ? result.test : result.train).push_back(std::move(views[i]));
  }
  if (resized > 0) {
    result.warnings.push_back(path.string() + ": scaled the cameras of " + std::to_string(resized) +
                              " images whose size is not what 'w' and 'h' say");
  }
  return result;
}

}  // namespace io
