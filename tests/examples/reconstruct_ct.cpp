#include <cmath>

#include "tests/examples/volumes.hpp"

namespace {

/// Two balls in air, in Hounsfield units, with voxels that are not cubes.
std::string phantom() {
  const auto value = [](int x, int y, int z) {
    return std::hypot(x - 8, y - 6, z - 5) < 2.5 ? 1000 : (std::hypot(x - 6, y - 6, z - 6) < 5 ? 0 : -1000);
  };
  return cube_of(12, value, "spacings: 1 1.25 2\n");
}

double final_psnr(const outcome& result) {
  REQUIRE_MESSAGE(result.says("ended at"), result.output);
  return outcome{true, result.output.substr(result.output.find("ended at"))}.number_after("PSNR ");
}

const std::string scan = "v.nrrd --seconds 600 --iterations 60 ";

}  // namespace

TEST_SUITE("reconstruct_ct") {
  TEST_CASE("a phantom comes back from enough views, and not from two") {
    const program app(RECONSTRUCT_CT);
    app.write("v.nrrd", phantom());
    const outcome result = app.succeeds(scan + "--views 31 -o out/ct");
    CHECK(result.number_after("PSNR ") < 20);
    CHECK(result.says("iteration   10: "));
    CHECK(final_psnr(result) > 50);
    CHECK(result.number_after("largest error: ") < 40);
    for (const char* name : {"radiograph.png", "slices.png", "error.png"})
      CHECK(io::read_image(app.file("out/ct") / name).width > 10);
    CHECK(final_psnr(app.succeeds(scan + "--views 2")) < 25);
  }

  TEST_CASE("the built-in scene, a time limit, a constant volume and NaN are taken") {
    const program app(RECONSTRUCT_CT);
    CHECK(app.succeeds("--views 4 --seconds 0").says("ended at     1: "));
    app.write("v.nrrd", header("float", "1 1 1", "ascii") + "\n7");
    CHECK(final_psnr(app.succeeds(scan + "--views 3")) > 100);
    app.write("v.nrrd", header("float", "2 2 1", "ascii") + "\nnan inf 0 1");
    CHECK(final_psnr(app.succeeds(scan + "--views 9")) > 100);
  }

  TEST_CASE("iterations past an exact fit keep it") {
    const program app(RECONSTRUCT_CT);
    app.write("v.nrrd", header("float", "1 1 1", "ascii") + "\n7");
    for (const char* geometry : {"--views 8 --distance 2", "--views 5 --distance 8"})
      CHECK(final_psnr(app.succeeds(scan + geometry)) > 100);
  }

  TEST_CASE("bad files and options get their cause and a non-zero exit") {
    const program app(RECONSTRUCT_CT);
    app.write("taken", "");
    app.fails("absent.nrrd", "absent.nrrd: cannot open");
    app.fails("--views 0", "--views");
    app.fails("--views 10000 --detail 8 --distance 1", "too many rays");
    app.fails("--views 1 -o taken/out", "taken/out");
  }
}

TEST_CASE("the GPU's reconstruction repeats exactly" * doctest::test_suite("reconstruct_ct_gpu")) {
  const program app(RECONSTRUCT_CT);
  app.write("v.nrrd", phantom());
  const outcome first = app.run(scan + "--views 31 --device gpu -o a");
  if (program::lacks_gpu(first)) return;
  CHECK(final_psnr(first) > 50);
  CHECK(app.succeeds(scan + "--views 31 --device gpu -o b").number_after("largest error: ") ==
        first.number_after("largest error: "));
  CHECK(difference(app, "a/error.png", "b/error.png") == 0);
}
