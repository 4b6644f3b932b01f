#include "tests/field/reference.hpp"
#include "tests/field/shared_checks.hpp"

namespace field_tests {
namespace {

const marchkit::cpu cpu{};

template <template <class> class Field>
void check_against_reference() {
  const nerf::field_options options{{3, 6, 2, 9}, 7};
  const batch samples(53, 90);
  const pass_result result = run_pass<Field>(cpu, options, samples);
  reference_field reference{options};
  for (const floats& block : result.values) reference.blocks.emplace_back(block.begin(), block.end());

  for (size_t i = 0; i < 53; ++i) {
    const doubles expected = reference.evaluate(samples.positions[i], samples.directions[i]);
    CHECK(result.density[i] == doctest::Approx(expected[0]).epsilon(1e-5));
    for (size_t c = 1; c < expected.size(); ++c) {
      CHECK(result.rgb[3 * i + c - 1] == doctest::Approx(expected[c]).epsilon(1e-5));
    }
  }
  for (size_t b = 0; b < reference.blocks.size(); ++b) {
    constexpr double h = 1e-7;
    floats differences;
    for (double& parameter : reference.blocks[b]) {
      const double centre = parameter;
      parameter = centre + h;
      const double above = reference.loss(samples);
      parameter = centre - h;
      differences.push_back(static_cast<float>((above - reference.loss(samples)) / (2 * h)));
      parameter = centre;
    }
    CAPTURE(b);
    CHECK(relative_error(result.gradients[b], differences) < 1e-5);
  }
}

TEST_SUITE("cpu") {
  TEST_CASE("outputs match a double reference, and every gradient its finite difference") {
    check_against_reference<nerf::radiance_field>();
    check_against_reference<nerf::density_field>();
  }

  TEST_CASE("a little field fits a known function") {
    const auto repeat = [](int times, const auto& step) {
      for (int i = 0; i < times; ++i) step();
    };
    check_fit<nerf::radiance_field>(cpu, little_options(), 1024, repeat);
    check_fit<nerf::density_field>(cpu, little_options(), 1024, repeat);
  }

  TEST_CASE("evaluation in chunks") { check_chunked_evaluation(cpu); }

  TEST_CASE("points in slots") { check_slots(cpu); }

  TEST_CASE("a count is limited to the batch") { check_count_limits(cpu); }

  TEST_CASE("every position stays inside its level's entries") {
    const nerf::hash_grid grid({});
    const float infinity = std::numeric_limits<float>::infinity();
    for (int l = 0; l < grid.levels; ++l) {
      const nerf::grid_level level = grid.level[l];
      for (const float x : {0.0F, 1.0F, -3.0F, 1e30F, infinity, -infinity, not_a_number}) {
        const nerf::grid_cell cell = level.locate({x, x, x});
        CHECK(cell.weight(x > 0 ? 7 : 0) == 1);
        for (int corner = 0; corner < 8; ++corner) {
          CHECK(level.entry(cell, corner) >= level.first_entry);
          CHECK(level.entry(cell, corner) <
                (l + 1 < grid.levels ? grid.level[l + 1].first_entry : grid.entries));
        }
      }
    }
  }

  TEST_CASE("Adam follows its formula, and skips gradients that are zero or not finite") {
    floats values(4, 1), gradients(4), mean(4), mean_square(4);
    const std::array<nerf::parameter_view, 1> blocks{
        {{values.data(), gradients.data(), mean.data(), mean_square.data(), 4}}};
    nerf::adam<marchkit::cpu> optimizer(cpu, {0.1F, 0.9F, 0.99F, 1e-15F, 0.5F});
    double value = 1, m = 0, v = 0, rate = 0.1;
    int step = 0;
    for (const float g : {3e-8F, -1e-8F, 2e-9F}) {
      std::copy_n(floats{g, 0, not_a_number, 1e30F}.begin(), 4, gradients.begin());
      optimizer.step(blocks);
      ++step;
      m = 0.9 * m + 0.1 * g;
      v = 0.99 * v + 0.01 * g * g;
      value -=
          rate * (m / (1 - std::pow(0.9, step)) / std::sqrt(v / (1 - std::pow(0.99, step))) + 0.5 * value);
      CHECK(values[0] == doctest::Approx(value).epsilon(1e-5));
      CHECK(values == floats{values[0], 1, 1, 1});
      CHECK(gradients == floats(4));
      optimizer.set_learning_rate(static_cast<float>(rate /= 2));
    }
  }

  TEST_CASE("bad options and sizes are named") {
    using field = nerf::radiance_field<marchkit::cpu>;
    using doctest::Contains;
    CHECK_THROWS_WITH(field(cpu, {{17, 8, 4, 8}}, 8), Contains("levels"));
    CHECK_THROWS_WITH(field(cpu, {{2, 40, 4, 8}}, 8), Contains("log2_entries"));
    CHECK_THROWS_WITH(field(cpu, {{2, 8, 9, 8}}, 8), Contains("coarsest"));
    CHECK_THROWS_WITH(field(cpu, {{2, 8, 4, 8}, 65}, 8), Contains("hidden layer"));
    CHECK_THROWS_WITH(field(cpu, little_options(), 0), Contains("capacity"));
    field narrow(cpu, little_options(), 8);
    batch_on<marchkit::cpu> data(cpu, batch(9, 9));
    CHECK_THROWS_WITH(data.forward(narrow), Contains("capacity"));
    CHECK_THROWS_WITH(narrow.forward({data.positions.first(4)}, {}), Contains("directions"));
  }
}

}  // namespace
}  // namespace field_tests
