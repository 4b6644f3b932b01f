#include <cmath>

#include "tests/examples/volumes.hpp"

namespace {

const std::string tiny = " --width 96 --height 64 ";

/// Lone bright voxels, whose trilinear fringes reach into the neighbouring cells of the grid.
std::string specks(int background, int bright) {
  std::string text = header("int", "23 17 13", "ascii") + "spacings: 1 1.5 2\n\n";
  for (int i = 0; i < 23 * 17 * 13; ++i) text += std::to_string(i % 97 == 0 ? bright : background) + " ";
  return text;
}

int lit_pixels(const io::image& picture, int darkest = 60) {
  int count = 0;
  for (size_t i = 0; i < picture.rgba.size(); i += 4) count += picture.rgba[i] > darkest ? 1 : 0;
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

  TEST_CASE("a scanner's padding does not hide the subject") {
    const program app(RENDER_VOLUME);
    const auto scan = [](int padding, int shift) {
      return cube_of(16, [=](int x, int y, int z) {
        const double radius = std::hypot(x - 7.5, y - 7.5);
        const int noise = (7 * x + 3 * y + z) % 9;
        return radius > 8 ? padding : shift + noise + (std::hypot(radius, z - 7.5) < 4 ? 40 : -1000);
      });
    };
    app.write("clean.nrrd", scan(-1000, 0));
    app.succeeds("clean.nrrd -o clean.png" + tiny);
    for (const auto& [padding, shift] :
         {std::pair{-3024, 0}, {-32768, 0}, {-2000, 1024}, {63536, 1024}, {-1500, 0}}) {
      app.write("v.nrrd", scan(padding, shift));
      const outcome result = app.succeeds("v.nrrd -o a.png" + tiny);
      CHECK(result.number_after("padding: ") == padding);
      CHECK(std::fabs(result.number_after("--low ") - shift + 480) < 100);
      CHECK(difference(app, "a.png", "clean.png") <= 1);
    }
    // A mask that follows the subject is its background.
    app.write("masked.nrrd", cube_of(16, [](int x, int y, int z) {
                return std::hypot(x - 8, y - 8, z - 8) < 7 ? 900 + 7 * x : 0;
              }));
    CHECK(app.succeeds("masked.nrrd -o a.png" + tiny).number_after("--low ") < 900);
  }

  TEST_CASE("every label of a label map is shown") {
    const program app(RENDER_VOLUME);
    app.write("one.nrrd", cube_of(16, [](int x, int, int z) { return x > 1 && z < 4 ? 200 : 0; }));
    app.write("two.nrrd",
              cube_of(16, [](int x, int, int z) { return x > 1 && z < 4 ? 200 : (z > 11 ? 1 : 0); }));
    app.succeeds("one.nrrd -o one.png" + tiny);
    CHECK(app.succeeds("two.nrrd -o two.png" + tiny).number_after("--low ") == 0.5);
    CHECK(lit_pixels(io::read_image(app.file("two.png"))) >
          1.5 * lit_pixels(io::read_image(app.file("one.png"))));
  }

  TEST_CASE("a volume that is stored upside down gives the same picture") {
    const program app(RENDER_VOLUME);
    const auto wedge = [](int x, int y, int z) { return x + 2 * y + 3 * z < 14 ? 9 : 0; };
    app.write("up.nrrd", cube_of(8, wedge));
    app.write("down.nrrd", cube_of(
                               8, [&](int x, int y, int z) { return wedge(y, x, 7 - z); },
                               "space: LPS\nspace directions: (0,1,0) (1,0,0) (0,0,-1)\n"));
    app.succeeds("up.nrrd -o up.png" + tiny);
    app.succeeds("down.nrrd -o down.png" + tiny);
    CHECK(difference(app, "up.png", "down.png") == 0);
  }

  TEST_CASE("the isosurface and the radiograph of a ball have its size and thickness") {
    const program app(RENDER_VOLUME);
    const auto depth = [](int x, int y, int z) { return 12 - std::hypot(x - 15.5, y - 15.5, z - 15.5); };
    app.write("smooth.nrrd",
              cube_of(32, [&](int x, int y, int z) { return static_cast<int>(1000 * depth(x, y, z)); }));
    const std::string scene =
        "smooth.nrrd --width 129 --height 129 --azimuth 0 --elevation 0 --background 0 ";
    app.succeeds(scene + "--low 0 --mode iso -o iso.png");
    app.succeeds(scene + "--low 0 --mode iso --no-skipping -o full.png");
    CHECK(difference(app, "iso.png", "full.png") <= 1);
    // The camera is 5 sqrt(3) half sides away, and the box's near face fills the picture.
    const double distance = 5 * std::sqrt(3.0),
                 radius = 64.5 * (distance - 1) * std::tan(std::asin(0.75 / distance));
    CHECK(lit_pixels(io::read_image(app.file("iso.png")), 0) ==
          doctest::Approx(3.14159 * radius * radius).epsilon(0.02));
    app.succeeds(scene + "--low -500 --high 500 --opacity 0.5 --mode xray -o xray.png");
    const io::image film = io::read_image(app.file("xray.png"));
    const auto shade = [&](size_t x) { return film.rgba[4 * (size_t{64} * 129 + x)]; };
    CHECK(std::fabs(shade(64) - 255 * (1 - std::exp(-1.0))) < 2);
    CHECK((shade(64) > shade(90) && shade(90) > shade(103) && shade(103) > 0 && shade(120) == 0));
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
    app.fails("--mode mesh", "--mode");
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
  for (const std::string mode : {"--mode iso", "--mode xray"}) {
    app.succeeds(size + mode + " --device gpu -o gpu.png");
    app.succeeds(size + mode + " --device cpu -o cpu.png");
    CHECK(difference(app, "cpu.png", "gpu.png") <= 2);
  }
}
