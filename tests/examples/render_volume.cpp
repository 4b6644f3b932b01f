#include <algorithm>

#include "examples/io/image.hpp"
#include "tests/examples/program.hpp"

namespace {

const std::string tiny = " --width 96 --height 64 ";

std::string header(const std::string& type, const std::string& sizes, const std::string& encoding) {
  return "NRRD0004\ntype: " + type + "\ndimension: 3\nsizes: " + sizes + "\nencoding: " + encoding + "\n";
}

/// Lone bright voxels, whose trilinear fringes reach into the neighbouring cells of the grid.
std::string specks(int background, int bright) {
  std::string text = header("int", "23 17 13", "ascii") + "spacings: 1 1.5 2\n\n";
  for (int i = 0; i < 23 * 17 * 13; ++i) text += std::to_string(i % 97 == 0 ? bright : background) + " ";
  return text;
}

int difference(const program& app, const std::string& first, const std::string& second) {
  const io::image a = io::read_image(app.file(first)), b = io::read_image(app.file(second));
  REQUIRE(a.rgba.size() == b.rgba.size());
  int largest = 0;
  for (size_t i = 0; i < a.rgba.size(); ++i) largest = std::max(largest, std::abs(a.rgba[i] - b.rgba[i]));
  return largest;
}

int lit_pixels(const io::image& picture) {
  int count = 0;
  for (size_t i = 0; i < picture.rgba.size(); i += 4) count += picture.rgba[i] > 60 ? 1 : 0;
  return count;
}

}  // namespace

TEST_SUITE("render_volume") {
  TEST_CASE("--help lists the options") { CHECK(program(RENDER_VOLUME).succeeds("--help").says("--fused")); }

  TEST_CASE("the built-in scene is drawn, and the device, samples and time are printed") {
    const program app(RENDER_VOLUME);
    const outcome result = app.succeeds(tiny + "-o a.png");
    CHECK(result.says("device: "));
    CHECK(result.number_after("pixels, ") > 1000);
    CHECK(result.says(" ms"));
    const io::image picture = io::read_image(app.file("a.png"));
    CHECK(picture.width == 96);
    CHECK(picture.height == 64);
    CHECK(lit_pixels(picture) > 300);
    CHECK(picture.rgba[0] == 15);
  }

  TEST_CASE("skipping, bands and fusing leave the picture alone") {
    const program app(RENDER_VOLUME);
    app.write("v.nrrd", specks(0, 100));
    const std::string scene = "v.nrrd --low 1 --opacity 20" + tiny;
    const double skipping = app.succeeds(scene + "-o a.png").number_after("pixels, ");
    CHECK(lit_pixels(io::read_image(app.file("a.png"))) > 300);
    CHECK(app.succeeds(scene + "--no-skipping -o full.png").number_after("pixels, ") > 2 * skipping);
    CHECK(app.succeeds(scene + "--capacity 500 -o bands.png").number_after("pixels, ") == skipping);
    app.succeeds(scene + "--fused -o fused.png");
    for (const char* other : {"full.png", "bands.png", "fused.png"})
      CHECK(difference(app, "a.png", other) <= 1);
  }

  TEST_CASE("the default window follows the data") {
    const program app(RENDER_VOLUME);
    app.write("a.nrrd", specks(0, 100));
    app.write("b.nrrd", specks(-30000, 5000));
    CHECK(app.succeeds("a.nrrd -o a.png" + tiny).number_after("--low ") == 50);
    CHECK(app.succeeds("b.nrrd -o b.png" + tiny).number_after("--low ") == -12500);
    CHECK(difference(app, "a.png", "b.png") <= 1);
  }

  TEST_CASE("a single voxel, and values that are not finite, are drawn; warnings are printed") {
    const program app(RENDER_VOLUME);
    app.write("one.nrrd", header("float", "1 1 1", "ascii") + "colour: blue\n\n7");
    app.write("wild.nrrd", header("float", "2 2 2", "ascii") + "\nnan inf -inf 3e38 -3e38 0 1 2");
    CHECK(app.succeeds("one.nrrd --opacity 20 -o a.png" + tiny).says("warning: "));
    app.succeeds("wild.nrrd -o b.png" + tiny);
    for (const char* name : {"a.png", "b.png"}) CHECK(lit_pixels(io::read_image(app.file(name))) > 100);
  }

  TEST_CASE("bad files and options get their cause and a non-zero exit") {
    const program app(RENDER_VOLUME);
    app.write("good.nrrd", specks(0, 100));
    app.write("short.nrrd", header("uchar", "4 4 4", "raw") + "\nabc");
    app.write("bzip.nrrd", header("uchar", "4 4 4", "bzip2") + "\nabc");
    app.write("huge.nrrd", header("uchar", "100000 100000 100000", "raw") + "\nabc");
    app.write("nan.nrrd", header("float", "1 1 1", "ascii") + "\nnan");
    app.fails("absent.nrrd", "absent.nrrd: cannot open");
    app.fails("short.nrrd", "truncated");
    app.fails("bzip.nrrd", "bzip2");
    app.fails("huge.nrrd", "voxels");
    app.fails("nan.nrrd", "no finite value");
    app.fails("good.nrrd --low 5 --high 5", "--low must be below --high");
    app.fails("good.nrrd --capacity 1" + tiny, "too small for one ray");
    app.fails("good.nrrd -o absent/a.png" + tiny, "absent/a.png");
    app.fails("--width 0", "--width");
    app.fails("--step nan", "--step");
    app.fails("--device tpu", "--device");
    CHECK(!std::filesystem::exists(app.file("volume.png")));
  }
}

TEST_CASE("the GPU's picture is within 2 of the CPU's" * doctest::test_suite("render_volume_gpu")) {
  const program app(RENDER_VOLUME);
  const std::string size = " --width 480 --height 270 ";
  const outcome packed = app.run(size + "--device gpu -o packed.png");
  if (program::lacks_gpu(packed)) return;
  REQUIRE_MESSAGE(packed.succeeded, packed.output);
  app.succeeds(size + "--device gpu --fused -o fused.png");
  const outcome reference = app.succeeds(size + "--device cpu -o cpu.png");
  CHECK(packed.number_after("pixels, ") == reference.number_after("pixels, "));
  CHECK(difference(app, "cpu.png", "packed.png") <= 2);
  CHECK(difference(app, "cpu.png", "fused.png") <= 2);
}
