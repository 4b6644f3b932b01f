#include <cmath>

#include "examples/render_cloud/path_tracer.hpp"
#include "tests/examples/volumes.hpp"

namespace {

const std::string tiny = " --width 64 --height 40 ";

void check_furnace(const outcome& result) {
  CHECK(std::fabs(result.number_after("furnace: mean ") - 1) < 5 * result.number_after("standard error "));
  CHECK(result.number_after("standard error ") > 0);
  CHECK(result.number_after("standard error ") < 0.005);
}

}  // namespace

TEST_SUITE("render_cloud") {
  TEST_CASE("a white cloud stands in a blue sky, and its seed fixes the picture") {
    const program app(RENDER_CLOUD);
    app.succeeds(tiny + "--paths 16 -o a.png");
    app.succeeds(tiny + "--paths 16 -o b.png");
    app.succeeds(tiny + "--paths 16 --seed 1 -o c.png");
    CHECK(difference(app, "a.png", "b.png") == 0);
    CHECK(difference(app, "a.png", "c.png") > 0);
    const io::image picture = io::read_image(app.file("a.png"));
    CHECK(picture.rgba[2] > picture.rgba[0] + 50);
    int red = 0;
    for (size_t x = 30; x < 40; ++x) red += picture.rgba[4 * (size_t{20} * 64 + x)];
    CHECK(red / 10 > picture.rgba[0] + 50);
  }

  TEST_CASE("the white furnace test passes, and fails if paths are cut short") {
    const program app(RENDER_CLOUD);
    app.write("v.nrrd", cube_of(20, [](int x, int y, int z) { return x * y * z % 7; }));
    check_furnace(app.succeeds(tiny + "--furnace --paths 32"));
    check_furnace(app.succeeds(tiny + "--furnace --paths 32 v.nrrd --density 8 --anisotropy -0.4"));
    app.fails(tiny + "--furnace --paths 32 --bounces 3", "the furnace test failed");
  }

  // A furnace looks the same whichever way paths scatter.
  TEST_CASE("scattering has the phase function's moments") {
    const marchkit::vec3 ahead{0.6f, 0.0f, -0.8f};
    for (const float g : {-0.6f, 0.0f, 0.85f}) {
      constexpr int n = 10000;
      double mean = 0, square = 0, volume = 0;
      for (int i = 0; i < n; ++i) {
        const cloud::phase_function phase{g};
        const float cosine = dot(ahead, phase.scatter(ahead, (static_cast<float>(i) + 0.5f) / n, 0.3f));
        mean += cosine / double{n};
        square += cosine * cosine / double{n};
        volume += 1 / (n * double{phase(cosine)});
      }
      CHECK(mean == doctest::Approx(g).epsilon(1e-3));
      CHECK(square == doctest::Approx((1 + 2 * g * g) / 3).epsilon(1e-3));
      CHECK(volume == doctest::Approx(4 * cloud::pi).epsilon(1e-2));
    }
  }

  TEST_CASE("bad files and options get their cause and a non-zero exit") {
    const program app(RENDER_CLOUD);
    app.fails("absent.nrrd", "absent.nrrd: cannot open");
    app.fails("--paths 0", "--paths");
    app.fails("--anisotropy 1", "--anisotropy");
    app.fails("--low 2", "--low must be below --high");
  }
}

TEST_CASE("the furnace test passes on the GPU" * doctest::test_suite("render_cloud_gpu")) {
  const outcome result = program(RENDER_CLOUD).run("--device gpu --furnace --paths 32");
  if (program::lacks_gpu(result)) return;
  REQUIRE_MESSAGE(result.succeeded, result.output);
  check_furnace(result);
}
