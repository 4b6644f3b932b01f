#include <cmath>
#include <nlohmann/json.hpp>

#include "examples/io/image.hpp"
#include "tests/examples/program.hpp"

namespace {

nlohmann::json metrics(const program& app) {
  return nlohmann::json::parse(io::detail::read_bytes(app.file("out/metrics.json")));
}

void check_psnr_rises(const std::string& arguments, const std::string& length = "") {
  const program app(TRAIN_NERF);
  const double untrained = app.succeeds(arguments + " --steps 1").number_after("test PSNR: ");
  const outcome trained = app.succeeds(arguments + " -o out " + length);
  INFO(trained.output);
  CHECK(trained.says("steps/s"));
  const nlohmann::json found = metrics(app);
  CHECK(found["psnr"].get<double>() > untrained + 5);
  CHECK(std::fabs(found["psnr"].get<double>() - trained.number_after("test PSNR: ")) < 0.01);
  CHECK(found["test_views"] == 4);
  CHECK(found["marchkit_share"].get<double>() > 0);
  CHECK(found["marchkit_share"].get<double>() < 1);
  CHECK(found["peak_gpu_bytes"].is_null() == trained.says("device: cpu"));
  CHECK(io::read_image(app.file("out/test_003.png")).width == 48);
}

/// Nine opaque views of a red world through a distorting lens, and a tenth whose file is absent.
void write_red_scene(const program& app) {
  std::vector<uint8_t> red;
  for (int i = 0; i < 16 * 12; ++i) red.insert(red.end(), {200, 40, 40});
  nlohmann::json frames;
  for (int i = 0; i < 10; ++i) {
    const std::string name = std::to_string(i) + ".png";
    if (i < 9) io::write_png(app.file(name), 16, 12, 3, red);
    const double x = 0.05 * ((i + 4) % 9);
    frames.push_back({{"file_path", name},
                      {"transform_matrix", {{1, 0, 0, x}, {0, 1, 0, 0}, {0, 0, 1, 4}, {0, 0, 0, 1}}}});
  }
  app.write("transforms.json",
            nlohmann::json{{"fl_x", 20}, {"k1", 0.05}, {"aabb_scale", 4}, {"frames", frames}}.dump());
}

void check_unbounded(const std::string& arguments) {
  const program app(TRAIN_NERF);
  write_red_scene(app);
  for (const char* way : {"--grid cascade", "--grid contracted", "--sampler proposal"}) {
    const outcome result = app.succeeds(". --downscale 2 -o out " + arguments + " " + way);
    INFO(result.output);
    CHECK(result.says("warning: "));
    CHECK(result.says(way));
    CHECK(metrics(app)["test_views"] == 2);
    CHECK(metrics(app)["psnr"].get<double>() > 30);  // The grey background alone scores 10.
    CHECK(io::read_image(app.file("out/test_001.png")).height == 6);
  }
}

}  // namespace

TEST_SUITE("train_nerf") {
  TEST_CASE("--help lists the options") { CHECK(program(TRAIN_NERF).succeeds("--help").says("--sampler")); }
  TEST_CASE("PSNR rises with no arguments") { check_psnr_rises(""); }
  TEST_CASE("PSNR rises with the proposal sampler") { check_psnr_rises("--sampler proposal"); }

  TEST_CASE("an unbounded scene is learnt with each sampler and grid") {
    check_unbounded("--device cpu --steps 192 --budget 2048 --grid-resolution 16");
  }

  TEST_CASE("poses with no box are centred and scaled") {
    const outcome result = program(TRAIN_NERF).succeeds("--device cpu \"" CAPTURES "/off_centre\"");
    CHECK(result.says("centred and scaled"));
    CHECK(result.number_after("test PSNR: ") > 16);  // In the default box it scores 11.
  }

  TEST_CASE("what a mask hides changes nothing") {
    const program app(TRAIN_NERF);
    std::filesystem::copy(CAPTURES "/mask_path", app.file(""), std::filesystem::copy_options::recursive);
    const auto score = [&] {
      app.succeeds(". --device cpu --steps 32 -o out");
      return metrics(app)["psnr"].get<double>();
    };
    const double before = score();
    const io::image mask = io::read_image(app.file("mask.png"));
    for (const char* name : {"images/0.png", "images/1.png", "images/2.png"}) {
      io::image picture = io::read_image(app.file(name));
      for (size_t i = 0; i < mask.rgba.size(); i += 4) picture.rgba[i] ^= mask.rgba[i] == 0 ? 128 : 0;
      CHECK(picture.rgba != io::read_image(app.file(name)).rgba);
      io::write_png(app.file(name), picture.width, picture.height, 4, picture.rgba);
    }
    CHECK(score() == before);
    io::write_png(app.file("mask.png"), mask.width, mask.height, 4, std::vector<uint8_t>(mask.rgba.size()));
    app.fails(".", "the masks leave no pixel");
  }

  TEST_CASE("--steps and --seconds bound the training") {
    const program app(TRAIN_NERF);
    app.succeeds("--steps 21 --downscale 4 -o out");
    CHECK(metrics(app)["steps"] == 21);
    app.succeeds("--seconds 0.001 --steps 1000 --downscale 4 -o out");
    CHECK(metrics(app)["steps"] == 16);  // The clock is read once a round.
    CHECK(metrics(app)["train_seconds"].get<double>() > 0);
  }

  TEST_CASE("bad files and options get their cause and a non-zero exit") {
    const program app(TRAIN_NERF);
    app.fails("absent", "absent");
    write_red_scene(app);
    app.fails(". --downscale 13", "--downscale leaves no pixels");
    app.fails(". --near 1000", "--near");
    app.fails(". -o 0.png/out", "cannot make the folder");
    app.fails("--sampler proposal --grid cascade", "has no grid");
    app.fails("--learning-rate nan", "--learning-rate");
    app.fails("--steps 1 --budget 1024 --step 0.0001", "--budget is too small");
    app.write("3.png", "not a picture");
    app.fails(".", "3.png");
    app.write("transforms.json", "{");
    app.fails(".", "transforms.json");
  }
}

TEST_CASE("the large model learns on the GPU" * doctest::test_suite("train_nerf_gpu")) {
  if (program::lacks_gpu(program(TRAIN_NERF).run("--device gpu --steps 1"))) return;
  check_psnr_rises("--device gpu --model large --sampler grid", "--steps 500");
  check_psnr_rises("--device gpu --model large --sampler proposal", "--steps 500");
  check_unbounded("--device gpu --steps 300");
}
