#include "examples/io/dataset.hpp"

#include "tests/io/fixtures.hpp"

using doctest::Approx;
using namespace fixtures;

namespace {

std::string frame_json(const std::string& path, const std::string& keys = "") {
  return "{" + keys + R"("file_path": ")" + path +
         R"(", "transform_matrix": [[0,-1,0,4], [1,0,0,5], [0,0,1,6], [0,0,0,1]]})";
}

std::string scene_json(const std::string& keys, const std::string& frames) {
  return "{" + keys + R"(, "frames": [)" + frames + "]}";
}

io::transforms parse(const std::string& keys, const std::string& frame_keys = "") {
  return io::parse_transforms(scene_json(keys, frame_json("a", frame_keys)));
}

/// For an image of 80 x 60.
io::intrinsics camera_of(const std::string& keys, const std::string& frame_keys = "") {
  return io::intrinsics_for(parse(keys, frame_keys).frames.at(0), 80, 60);
}

void check_camera(const io::intrinsics& camera, double fl_x, double fl_y, double cx, double cy) {
  CHECK(camera.fl_x == Approx(fl_x));
  CHECK(camera.fl_y == Approx(fl_y));
  CHECK(camera.cx == Approx(cx));
  CHECK(camera.cy == Approx(cy));
}

struct scene_folder : scratch_folder {
  /// An image of 2 x 1 pixels, known by its value.
  void add_image(const std::string& name, int value) const {
    write(name, io::encode_png(2, 1, 3, std::vector<std::uint8_t>(6, static_cast<std::uint8_t>(value))));
  }
  void add_json(const std::string& name, const std::vector<std::string>& paths,
                const std::string& keys = R"("fl_x": 3)") const {
    std::string frames;
    for (const std::string& each : paths) frames += (frames.empty() ? "" : ",") + frame_json(each);
    write(name, scene_json(keys, frames));
  }
};

std::vector<int> values_of(const std::vector<io::view>& views) {
  std::vector<int> values;
  values.reserve(views.size());
  for (const io::view& view : views) values.push_back(view.picture.rgba.at(0));
  return values;
}

}  // namespace

TEST_CASE("transforms: focal lengths and centres") {
  check_camera(camera_of(R"("camera_angle_x": 0.927295218)"), 80, 80, 40, 30);  // 2 atan(1/2)
  check_camera(camera_of(R"("camera_angle_y": 0.927295218)"), 60, 60, 40, 30);
  check_camera(camera_of(R"("x_fov": 90, "y_fov": 90, "cx": null)"), 40, 30, 40, 30);
  check_camera(camera_of(R"("fl_x": "7.5")"), 7.5, 7.5, 40, 30);
  const std::string full =
      R"("camera_angle_x": 1, "fl_x": 70, "fl_y": 71, "cx": 41, "cy": 29, "w": 80.0, "h": 60)";
  check_camera(camera_of(full), 70, 71, 41, 29);
  check_camera(camera_of(full, R"("fl_y": 50, "cx": 1,)"), 70, 50, 1, 29);
  check_camera(camera_of(full, R"("camera_angle_x": 0.927295218,)"), 80, 71, 41, 29);
  check_camera(camera_of(full, R"("w": 160, "h": 120,)"), 35, 35.5, 20.5, 14.5);
  CHECK_REFUSED(camera_of(full, R"("w": 60, "h": 80,)"), "is 80 x 60, but 'w' and 'h' say 60 x 80");
  const auto two =
      io::parse_transforms(scene_json(full, frame_json("a", R"("fl_x": 5,)") + "," + frame_json("b")));
  CHECK(io::intrinsics_for(two.frames.at(1), 80, 60).fl_x == 70);
}

TEST_CASE("transforms: lenses") {
  using model = io::lens_model;
  CHECK(camera_of(R"("fl_x": 1, "camera_model": "OPENCV", "k1": 0)").lens.model == model::pinhole);
  CHECK(camera_of(R"("fl_x": 1, "camera_model": "OPENCV_FISHEYE")").lens.model == model::fisheye);
  CHECK(camera_of(R"("fl_x": 1, "is_fisheye": true)").lens.model == model::fisheye);
  CHECK(camera_of(R"("fl_x": 1, "is_fisheye": true)", R"("is_fisheye": false,)").lens.model ==
        model::pinhole);
  const auto lens =
      camera_of(R"("fl_x": 1, "k1": 1, "k2": 9, "k3": 3, "k4": 4, "k5": 5, "k6": 6, "p1": 7, "p2": 8)",
                R"("k2": 2,)")
          .lens;
  CHECK(lens.model == model::radial_tangential);
  CHECK(std::vector<float>{lens.k1, lens.k2, lens.k3, lens.k4, lens.k5, lens.k6, lens.p1, lens.p2} ==
        std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8});
}

TEST_CASE("transforms: k4 is a polynomial's unless the lens is OpenCV's full one") {
  using model = io::lens_model;
  CHECK(camera_of(R"("fl_x": 1, "k4": 1)").lens.model == model::polynomial);
  CHECK(camera_of(R"("fl_x": 1, "camera_model": "FULL_OPENCV")", R"("k4": 1,)").lens.model ==
        model::radial_tangential);
  CHECK(io::read_dataset(CAPTURES "/k4_polynomial").train.at(0).camera.lens.model == model::polynomial);
  const auto listed = camera_of(R"("fl_x": 1, "distortion_params": [1, 2, 3, 4, 5, 6])").lens;
  CHECK(std::vector<float>{listed.k1, listed.k2, listed.k3, listed.k4, listed.p1, listed.p2} ==
        std::vector<float>{1, 2, 3, 4, 5, 6});
  const auto saved = io::read_dataset(CAPTURES "/distortion_params").train.at(0).camera.lens;
  CHECK((saved.model == model::radial_tangential && saved.k1 == -0.2f && saved.k2 == 0.05f));
}

TEST_CASE("transforms: bounds") {
  using point = std::array<float, 3>;
  CHECK(parse(R"("fl_x": 1)").bounds.half_side() == Approx(0.5 / 0.33));
  const auto bounds = parse(R"("fl_x": 1, "aabb_scale": 4, "scale": 0.25, "offset": [0.5, 0, 1])").bounds;
  CHECK(bounds.half_side() == 8);
  CHECK(bounds.centre() == point{0, 2, -2});
  CHECK(parse(R"("fl_x": 1, "offset": 2)").bounds.offset == point{2, 2, 2});
  const auto box = parse(R"("fl_x": 1, "aabb": [[0, 0, 0], [2, 8, 4]])").bounds;
  CHECK(box.half_side() == 4);
  CHECK(box.centre() == point{1, 4, 2});
}

TEST_CASE("transforms: text as people save it") {
  for (const char* path : {"./train/r_0", R"(.\\train\\r_0)"}) {
    const std::string text = replaced(
        scene_json("// A comment\r\n\"fl_x\": /* another */ 1", frame_json(path)), ", [0,0,0,1]", "");
    const io::frame frame = io::parse_transforms("\xEF\xBB\xBF" + text + "\r\n").frames.at(0);
    CHECK(frame.file_path == "./train/r_0");
    CHECK(frame.camera_to_world == io::pose{0, -1, 0, 4, 1, 0, 0, 5, 0, 0, 1, 6});
  }
}

TEST_CASE("transforms: bad text names the frame and the key") {
  const std::string good = scene_json(R"("fl_x": 7)", frame_json("a"));
  check_every_truncation_is_refused(good, io::parse_transforms);
  const char* const edits[][3] = {
      {"7", "NaN", "line 1, column 10"},
      {"7", "1e999", "bad JSON"},
      {"7", "1e99", "'fl_x': too large"},
      {"7", "0", "'fl_x': must be positive"},
      {"7", R"("7,5")", "'fl_x': expected a number, but found the text '7,5'"},
      {"fl_x", "focal", "frames[0]: it has no focal length"},
      {"fl_x", "camera_angle_x", "radians"},
      {"7", R"(7, "camera_model": "EQUIRECTANGULAR")", "'EQUIRECTANGULAR' is unsupported"},
      {"7", R"(7, "latlong": true)", "'latlong'"},
      {"7", R"(7, "offset": [1, 2])", "'offset': expected 3 numbers"},
      {"frames", "views", "'frames'"},
      {R"("a")", R"(".\train\r_0")", "'file_path': has a control character"},
      {"7", R"(7, "distortion_params": [1, 2])", "'distortion_params': expected 6 numbers"},
      {"7", R"(7, "test_filenames": "a")", "'test_filenames': expected a list"},
      {"file_path", "file", "frames[0]: it has no 'file_path'"},
      {"transform_matrix", "pose", "no 'transform_matrix'"},
      {"[1,0,0,5]", "[1,0,0]", "frames[0]: 'transform_matrix': expected 4 numbers"},
      {"[1,0,0,5]", "[0,0,0,5]", "singular"},
      {"[0,0,0,1]", "[4,5,6,1]", "transposed"}};
  for (const auto& edit : edits)
    CHECK_REFUSED(io::parse_transforms(replaced(good, edit[0], edit[1])), edit[2]);
  CHECK_REFUSED(io::parse_transforms(std::string(20000, '[') + std::string(20000, ']')),
                "expected an object");
}

TEST_CASE("dataset: a test split, and paths with or without extensions") {
  const scene_folder scene;
  scene.add_image("train/r_0.5.png", 1);
  scene.add_image("train/b.JPG", 2);
  scene.add_image("test/c.png", 3);
  scene.add_json("transforms_train.json", {"./train/r_0.5", R"(train\\b)", "test/c"});
  scene.add_json("transforms_test.json", {"./test/c.png"}, R"("fl_x": 8, "w": 4, "h": 2)");
  const io::dataset data = io::read_dataset(scene.path);
  CHECK(values_of(data.train) == std::vector<int>{1, 2});
  CHECK(values_of(data.test) == std::vector<int>{3});
  CHECK_FALSE(data.held_out);
  check_camera(data.train.at(0).camera, 3, 3, 1, 0.5);
  check_camera(data.test.at(0).camera, 4, 4, 1, 0.5);
  CHECK(data.test.at(0).camera_to_world[7] == 5);
  REQUIRE(data.warnings.size() == 2);
  CHECK(data.warnings[0].find("test views too") != std::string::npos);
  CHECK(data.warnings[1].find("scaled the cameras of 1") != std::string::npos);
}

TEST_CASE("dataset: absent images are skipped, and every 8th of the rest is held out") {
  const scene_folder scene;
  std::vector<std::string> paths;
  for (int i = 0; i < 11; ++i) {
    paths.push_back(std::to_string(i) + ".png");
    if (i != 3) scene.add_image(paths.back(), i);
  }
  scene.add_json("transforms_mine.json", paths);
  for (const auto& data :
       {io::read_dataset(scene.path, 1), io::read_dataset(scene.path / "transforms_mine.json", 4)}) {
    CHECK(data.held_out);
    CHECK(values_of(data.test) == std::vector<int>{0, 9});
    CHECK(values_of(data.train) == std::vector<int>{1, 2, 4, 5, 6, 7, 8, 10});
    REQUIRE(data.warnings.size() == 1);
    CHECK(data.warnings[0].find("absent: 3.png") != std::string::npos);
  }
  scene.write("5.png", "broken");
  scene.write("6.png", "broken");
  CHECK_REFUSED(io::read_dataset(scene.path, 4), "5.png: neither PNG nor JPEG");
}

TEST_CASE("dataset: nerfstudio's lists choose the splits") {
  const io::dataset saved = io::read_dataset(CAPTURES "/split_lists");
  REQUIRE((saved.train.size() == 2 && saved.test.size() == 1 && saved.warnings.empty()));
  CHECK(saved.test[0].file.filename() == "2.png");

  const scene_folder scene;
  for (int i = 0; i < 3; ++i) scene.add_image(std::to_string(i) + ".png", i);
  const auto with = [&](const std::string& lists) {
    scene.add_json("transforms.json", {"./0.png", "1.png", "2.png"}, R"("fl_x": 3, )" + lists);
    return io::read_dataset(scene.path);
  };
  const io::dataset data = with(R"("train_filenames": ["0.png"], "val_filenames": ["./1.png"])");
  CHECK((values_of(data.train) == std::vector<int>{0} && values_of(data.test) == std::vector<int>{1}));
  CHECK(values_of(with(R"("test_filenames": ["1.png"])").train) == std::vector<int>{0, 2});
  CHECK_REFUSED(with(R"("test_filenames": ["7.png"])"), "'7.png', which is no frame's");
  CHECK_REFUSED(with(R"("train_filenames": [])"), "no view is left for training");
}

TEST_CASE("dataset: masks are read, and unused keys and files are named") {
  const scene_folder scene;
  for (const char* name : {"images/a.png", "images/b.png", "images_2/a.png", "images/b.alpha.png"})
    scene.add_image(name, 9);
  const std::string black_then_grey = io::encode_png(2, 1, 3, {0, 0, 0, 1, 1, 1});
  scene.write("mask.png", black_then_grey);
  scene.write("images/dynamic_mask_b.png", black_then_grey);
  scene.write("images/rays_b.dat", "");
  const std::string frames =
      frame_json("images/a", R"("mask_path": "mask.png", "depth_path": "d", "sharpness": 1,)") + "," +
      frame_json("images/b");
  scene.write("transforms.json", scene_json(R"("fl_x": 3, "rolling_shutter": [0, 0, 1])", frames));
  const io::dataset data = io::read_dataset(scene.path);
  CHECK(data.test.at(0).mask == std::vector<std::uint8_t>{0, 1});
  CHECK(data.train.at(0).mask == std::vector<std::uint8_t>{1, 0});
  const char* const causes[] = {"not used: 'depth_path', 'rolling_shutter'", "b.alpha.png", "rays_b.dat",
                                "images_2"};
  REQUIRE(data.warnings.size() == std::size(causes));
  for (std::size_t i = 0; i < std::size(causes); ++i)
    CHECK(data.warnings[i].find(causes[i]) != std::string::npos);
  scene.write("mask.png", io::encode_png(1, 1, 3, {0, 0, 0}));
  CHECK_REFUSED(io::read_dataset(scene.path), "mask.png: the mask is 1 x 1, but its image is 2 x 1");
  std::filesystem::remove(scene.path / "mask.png");
  CHECK_REFUSED(io::read_dataset(scene.path), "mask.png: cannot open");
}

TEST_CASE("dataset: unusable scenes name the file") {
  const scene_folder scene;
  CHECK_REFUSED(io::read_dataset(scene.path / "gone"), "gone: cannot open");
  CHECK_REFUSED(io::read_dataset(scene.path), "has no transforms_train.json");
  scene.write("transforms.json", "{");
  CHECK_REFUSED(io::read_dataset(scene.path), "transforms.json: bad JSON");
  scene.add_json("transforms.json", {});
  CHECK_REFUSED(io::read_dataset(scene.path), "'frames' is empty");
  scene.add_json("transforms.json", {"a"});
  CHECK_REFUSED(io::read_dataset(scene.path), "none of its images exists");
  scene.add_image("a.png", 1);
  CHECK_REFUSED(io::read_dataset(scene.path), "no view is left for training");
}
