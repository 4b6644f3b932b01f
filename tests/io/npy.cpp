#include "examples/io/npy.hpp"

#include <cmath>

#include "tests/io/fixtures.hpp"

using namespace fixtures;
using doubles = std::vector<double>;
using int64s = std::vector<std::int64_t>;

namespace {

std::string npy_file(const std::string& header, const std::string& data, int version = 1) {
  return "\x93NUMPY" + bytes({version, 0}) + words({header.size()}, version == 1 ? 2 : 4, false) + header +
         data;
}

std::string header_for(const std::string& descr, const std::string& shape,
                       const std::string& fortran = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }   \n";
}

io::npy_array parse(const std::string& descr, const std::string& shape, const std::string& data) {
  return io::parse_npy(npy_file(header_for(descr, shape), data));
}

}  // namespace

TEST_CASE("npy: every type in both byte orders") {
  for (const bool big : {false, true}) {
    const std::string order = big ? ">" : "<";
    for (const int width : {1, 2, 4, 8}) {
      const std::string data = words({100, ~std::uint64_t{1}}, width, big), size = std::to_string(width);
      CHECK(parse((order + "i").append(size), "(2,)", data).as<int>() == std::vector<int>{100, -2});
      CHECK(parse((order + "u").append(size), "(2,)", data).as<std::uint64_t>() ==
            std::vector<std::uint64_t>{100, (UINT64_MAX >> (64 - 8 * width)) - 1});
    }
    const auto halves =
        parse(order + "f2", "(5,)", words({0xC100, 1, 0x7BFF, 0xFC00, 0x7E00}, 2, big)).as<double>();
    CHECK(doubles(halves.begin(), halves.end() - 1) == doubles{-2.5, 0x1p-24, 65504, -HUGE_VAL});
    CHECK(std::isnan(halves[4]));
    CHECK(parse(order + "f4", "(1,)", words({0xC0200000}, 4, big)).as<double>() == doubles{-2.5});
    CHECK(parse(order + "f8", "(1,)", words({0x3FB999999999999A}, 8, big)).as<double>() == doubles{0.1});
  }
  CHECK(parse("|b1", "(2,)", bytes({1, 0})).as<bool>() == std::vector<bool>{true, false});
}

TEST_CASE("npy: versions, header styles and shapes") {
  for (const int version : {1, 2, 3}) {
    const auto array =
        io::parse_npy(npy_file(R"({"shape":(1L,2L),u'fortran_order':False,"descr":"u1"})", "\1\2", version));
    CHECK(array.shape == int64s{1, 2});
    CHECK(array.as<double>() == doubles{1, 2});
  }
  const auto scalar = parse("|u1", "()", "\7");
  CHECK(scalar.shape.empty());
  CHECK(scalar.as<double>() == doubles{7});
  const auto empty = parse("<f4", "(4000000000000, 0)", "");
  CHECK(empty.shape == int64s{4000000000000, 0});
  CHECK(empty.as<float>().empty());
}

TEST_CASE("npy: Fortran order becomes C order") {
  const std::string data = words({0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}, 2, false);
  const auto array = io::parse_npy(npy_file(header_for("<i2", "(2, 3, 2)", "True"), data));
  CHECK(array.shape == int64s{2, 3, 2});
  CHECK(array.as<double>() == doubles{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST_CASE("npy: a conversion to an integer never changes a value") {
  CHECK(parse("<f4", "()", words({0xCF000000}, 4, false)).as<std::int32_t>()[0] == INT32_MIN);
  for (const std::uint64_t bits : {0x4F000000 /* 2^31 */, 0x3F000000 /* 0.5 */, 0x7FC00000 /* NaN */}) {
    CHECK_REFUSED(parse("<f4", "()", words({bits}, 4, false)).as<std::int32_t>(), "does not fit");
  }
  CHECK_REFUSED(parse("|i1", "()", "\xFF").as<std::uint64_t>(), "-1 does not fit");
  CHECK_REFUSED(parse("|u1", "()", "\xFF").as<std::int8_t>(), "255 does not fit");
  CHECK_REFUSED(parse("<i2", "()", "\1\1").as<std::uint8_t>(), "257 does not fit");
}

TEST_CASE("npy: bad files name the cause") {
  check_every_truncation_is_refused(npy_file(header_for("<i2", "(2,)"), "abcd"), io::parse_npy);
  CHECK_REFUSED(parse("<f8", "(4294967296, 4294967296)", "12345678"), "truncated");
  CHECK_REFUSED(parse("<f8", "(99999999999999999999,)", ""), "a size");
  CHECK_REFUSED(parse("<f8", "(-1,)", ""), "a size");
  for (const char* descr : {"<c8", "|O", "<U4", "<f1", "1 ", ""})
    CHECK_REFUSED(parse(descr, "()", "12345678"), "unsupported dtype");
  CHECK_REFUSED(io::parse_npy(npy_file("{'descr': [('a', '<f4')]}", "")), "structured");
  CHECK_REFUSED(io::parse_npy(npy_file("{'descr': '<f4'}", "1234")), "'shape'");
  CHECK_REFUSED(io::parse_npy(npy_file("{}", "", 4)), "version 4");
  CHECK_REFUSED(io::parse_npy("PK\3\4"), ".npz");

  const scratch_folder folder;
  CHECK(io::read_npy(folder.write("a.npy", npy_file(header_for("|u1", "(3,)"), "abc"))).size() == 3);
  CHECK_REFUSED(io::read_npy(folder.write("b.npy", "1,2,3")), "b.npy: not a .npy file");
  CHECK_REFUSED(io::read_npy(folder.path / "c.npy"), "c.npy: cannot open");
  CHECK_REFUSED(io::read_npy(folder.path), "is a folder");
}
