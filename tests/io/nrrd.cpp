#include "examples/io/nrrd.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/io/fixtures.hpp"

using namespace fixtures;
using floats = std::vector<float>;
using spacings = std::array<float, 3>;

namespace {

const std::string header = "NRRD0004\ntype: short\ndimension: 3\nsizes: 1 2 3\nendian: big\nencoding: raw\n";
const std::string gzip_header =
    "NRRD0004\ntype: short\ndimension: 3\nsizes: 1 2 3\nendian: big\nencoding: gzip\n";
// The data starts with line ends, which a careless reader takes for part of the header.
const std::string data = words({0x0A0D, 0x0D0A, 2, 3, 4, 0xFFFB}, 2, true);
const floats expected{2573, 3338, 2, 3, 4, -5};

io::volume parse(const std::string& text, const std::string& voxels = data) {
  return io::parse_nrrd(text + "\n" + voxels);
}

void check_expected(const io::volume& volume) {
  CHECK(volume.sizes == std::array<int, 3>{1, 2, 3});
  CHECK(volume.values == expected);
  CHECK(volume.warnings.empty());
}

}  // namespace

TEST_CASE("nrrd: every type, spelling, byte order and encoding") {
  struct type {
    int width;
    std::uint64_t bits;
    float value;
    std::vector<const char*> names;
  };
  const type types[] = {
      {1, 0xFE, -2, {"signed char", "int8", "int8_t"}},
      {1, 0xFE, 254, {"uchar", "unsigned char", "uint8", "uint8_t"}},
      {2, 0xFFFE, -2, {"short", "short int", "signed short", "signed short int", "int16", "int16_t"}},
      {2, 0xFFFE, 65534, {"ushort", "unsigned short", "unsigned short int", "uint16", "uint16_t"}},
      {4, 0xFFFFFF00, -256, {"int", "signed int", "int32", "int32_t"}},
      {4, 0xFFFFFF00, 4294967040.f, {"uint", "unsigned int", "uint32", "uint32_t"}},
      {8,
       0xC000000000000000,
       -0x1p62f,
       {"longlong", "long long", "long long int", "signed long long", "signed long long int", "int64",
        "int64_t"}},
      {8,
       0xC000000000000000,
       0x3p62f,
       {"ulonglong", "unsigned long long", "unsigned long long int", "uint64", "uint64_t"}},
      {4, 0xC0200000, -2.5f, {"float", "FLOAT"}},
      {8, 0xC004000000000000, -2.5f, {"double"}}};
  for (const type& each : types) {
    for (const char* name : each.names) {
      for (const bool big : {false, true}) {
        INFO(std::string(name));
        const std::string text = replaced(replaced(header, "short", name), "big", big ? "big" : "little");
        const std::string voxels = words({0, 0, 0, 0, each.bits, 0}, each.width, big);
        CHECK(parse(text, voxels).values == floats{0, 0, 0, 0, each.value, 0});
        CHECK(parse(replaced(text, "raw", "gz"), deflated(voxels, true)).values ==
              floats{0, 0, 0, 0, each.value, 0});
      }
    }
  }
  check_expected(parse(replaced(header, "endian: big\nencoding: raw", "encoding: ASCII"),
                       "2573 3338,+2\r\n3.0\t4e0 -5\n"));
}

TEST_CASE("nrrd: headers as people save them") {
  check_expected(parse(header));
  check_expected(io::parse_nrrd("\xEF\xBB\xBF" + replaced(header + "\n", "\n", "\r\n") + data));
  check_expected(
      parse(header + "# type: float\nsizes:=9 9 9\na: b:=c\ncontent: C:\\x\nkinds: domain domain domain\n"));
  check_expected(parse(replaced(replaced(header, "sizes: 1 2 3", "Sizes :1\t2  3 "), "big", "Big")));
  check_expected(parse(replaced(header, "3\nsizes: 1", "4\nkinds: scalar space space space\nsizes: 1 1")));
}

TEST_CASE("nrrd: what is ignored is reported") {
  CHECK(parse(header + "spacing: 1 2 3\n").warnings.at(0) ==
        "line 7: ignored the unknown field 'spacing: 1 2 3'");
  CHECK(parse(header, data + "xyz").warnings.at(0).find("ignored 3 bytes") == 0);
  CHECK(parse(gzip_header, deflated(data + "xyz", true)).warnings.at(0).find("ignored 3 bytes") == 0);
}

TEST_CASE("nrrd: spacings") {
  CHECK(parse(header).spacings == spacings{1, 1, 1});
  CHECK(parse(header + "spacings: 0.5 -2 NaN\n").spacings == spacings{0.5f, 2, 1});
  CHECK(parse(header + "space directions: (3,-4,0) ( 0, 0, 2.5e-1 )(0,-2,0)\n").spacings ==
        spacings{5, 2, 0.25f});
  const std::string channel = replaced(header, "3\nsizes: 1", "4\nsizes: 1 1");
  CHECK(parse(channel + "space directions: none (2,0,0) (0,3,0) (0,0,4)\n").spacings == spacings{2, 3, 4});
}

TEST_CASE("nrrd: every order and direction of the axes gives the same volume") {
  const std::array<int, 3> sizes{2, 3, 4};
  floats counting(24);
  std::iota(counting.begin(), counting.end(), 0.0f);
  std::array<int, 3> along{0, 1, 2};  // For each axis of the file.
  do {
    for (int flips = 0; flips < 16; ++flips) {
      const bool ras = flips >= 8;
      std::string text = "NRRD0005\ntype: uchar\ndimension: 3\nencoding: text\nspace: ", lengths = "\nsizes:",
                  voxels;
      text += ras ? "RAS\nspace directions:" : "left-posterior-superior\nspace directions:";
      for (const int a : along) {
        const int step = (a + 1) * ((flips >> a & 1) != 0 ? -1 : 1) * (ras && a < 2 ? -1 : 1);
        for (int c = 0; c < 3; ++c) text += (c == 0 ? " (" : ",") + std::to_string(c == a ? step : 0);
        text += ")";
        lengths += " " + std::to_string(sizes[a]);
      }
      for (int i = 0; i < 24; ++i) {
        int rest = i, place[3] = {};
        for (const int a : along) {
          place[a] = (flips >> a & 1) != 0 ? sizes[a] - 1 - rest % sizes[a] : rest % sizes[a];
          rest /= sizes[a];
        }
        voxels += std::to_string(place[0] + 2 * place[1] + 6 * place[2]) + " ";
      }
      const io::volume volume = parse(text.append(lengths) + "\n", voxels);
      CHECK(volume.values == counting);
      CHECK((volume.sizes == sizes && volume.spacings == spacings{1, 2, 3} && volume.warnings.empty()));
    }
  } while (std::next_permutation(along.begin(), along.end()));
  CHECK(parse(header + "spacings: 1 -1 1\n").values == floats{3338, 2573, 3, 2, -5, 4});
  CHECK(parse(header + "space directions: (1,0,0) (0,0.866,0.5) (0,-0.5,0.866)\n")
            .warnings.at(0)
            .find("oblique by up to 30") != std::string::npos);
  CHECK(parse(header + "space: sideways\n").warnings.at(0).find("'sideways' is unknown") !=
        std::string::npos);
}

TEST_CASE("nrrd: of four axes, the one that is not of space is dropped") {
  for (const char* axes :
       {"1 2 3 1\nspace directions: (1,0,0) (0,2,0) (0,0,3) none",
        "1 2 3 1\nkinds: domain domain domain list\nspacings: 1 2 3 1",
        "1 2 3 1\nkinds: space space space time\nspacings: 1 2 3 40", "1 2 3 1\nspacings: 1 2 3 nan",
        "1 2 1 3\nspace directions: (1,0,0) (0,2,0) none (0,0,3)",
        "1 2 3 1\nspace directions: (1,0,0,0) (0,2,0,0) (0,0,3,0) (0,0,0,9)", "1 1 2 3\nspacings: 7 1 2 3"}) {
    INFO(std::string(axes));
    const io::volume volume = parse(replaced(header, "3\nsizes: 1 2 3", std::string("4\nsizes: ") + axes));
    check_expected(volume);
    CHECK(volume.spacings == spacings{1, 2, 3});
  }
}

TEST_CASE("nrrd: skips") {
  check_expected(parse(header + "line skip: 2\nbyte skip: 3\n", "one\r\ntwo\nabc" + data));
  check_expected(parse(header + "byteskip: -1\n", "anything" + data));
  check_expected(parse(gzip_header + "lineskip: 1\nbyteskip: 3\n", "one\n" + deflated("abc" + data, true)));
  check_expected(parse(gzip_header + "byte skip: -1\n", deflated("anything" + data, true)));
}

TEST_CASE("nrrd: long gzip data in several members") {
  std::vector<std::uint64_t> values(std::size_t{50} * 60 * 70);
  std::mt19937 random(1);
  for (auto& value : values) value = random() % 30000;
  const std::string all = words(values, 2, true);
  const std::string members = deflated(all.substr(0, 100001), true) + deflated(all.substr(100001), true);
  CHECK(parse(replaced(gzip_header, "1 2 3", "50 60 70"), members).values ==
        floats(values.begin(), values.end()));
}

TEST_CASE("nrrd: detached data is found beside the header") {
  const scratch_folder folder;
  const auto read = [&](const std::string& text) { return io::read_nrrd(folder.write("scan/a.nhdr", text)); };
  const auto raw = folder.write("scan/sub/my data.raw", data);
  check_expected(read(header + "data file: .\\sub\\my data.raw\r\n"));
  check_expected(read(header + "datafile: " + raw.string()));
  folder.write("a.raw.gz", deflated(data, true));
  check_expected(read(gzip_header + "data file: ../a.raw.gz\n\n"));
  for (std::size_t z = 0; z < 3; ++z)
    folder.write("scan/z0" + std::to_string(5 - 2 * z), data.substr(4 * z, 4));
  check_expected(read(header + "data file: z%02d 5 1 -2\n"));
  check_expected(read(header + "data file: LIST\nz05\r\nz03\nz01\n"));
  CHECK_REFUSED(read(header + "data file: z%s 5 1 -2\n"), "needs a %d");
  CHECK_REFUSED(read(header + "data file: z%d 5 1 0\n"), "the pattern must give");
  CHECK_REFUSED(read(header + "data file: z%d 1 4 1\n"), "do not divide");
  CHECK_REFUSED(read(header + "data file: gone.raw\n"), "a.nhdr: data file gone.raw: cannot open");
  CHECK_REFUSED(read(header + "data file: z01\n"), "a.nhdr: data file z01: truncated");
}

TEST_CASE("nrrd: truncated, corrupt and oversized data") {
  const auto whole = [](const std::string& file) { return io::parse_nrrd(file); };
  check_every_truncation_is_refused(header + "\n" + data, whole);
  check_every_truncation_is_refused(gzip_header + "\n" + deflated(data, true), whole);
  CHECK_REFUSED(parse(gzip_header, deflated(data.substr(1), true)),
                "calls for 12 bytes of data, but there are 11");
  CHECK_REFUSED(parse(replaced(header, "raw", "text"), "1 2 3"), "calls for 6 values, but there are 3");
  std::string wrong_checksum = deflated(data, true);
  wrong_checksum[wrong_checksum.size() - 6] ^= 1;
  CHECK_REFUSED(parse(gzip_header, wrong_checksum), "corrupt gzip");
  CHECK_REFUSED(parse(replaced(header, "1 2 3", "2147483647 2147483647 2147483647")), "too large");
  CHECK_REFUSED(parse(replaced(header, "1 2 3", "1000 1000 1000")), "truncated");
  CHECK_REFUSED(parse(replaced(gzip_header, "1 2 3", "1000 1000 1000"), deflated(data, true)),
                "compressed bytes");
  CHECK_REFUSED(io::parse_nrrd(header + "\n" + data, {}, 5), "limit of 5");
  check_expected(io::parse_nrrd(header + "\n" + data, {}, 6));
}

TEST_CASE("nrrd: a bad header names the cause") {
  const char* const edits[][3] = {{"NRRD0004", "P5", "not a NRRD file"},
                                  {"NRRD0004", "\xFF\xFE", "UTF-16"},
                                  {"\n", "\r", "CR alone"},
                                  {"0004", "0009", "unsupported NRRD version"},
                                  {"short", "block", "'block' is unsupported"},
                                  {"raw", "bzip2", "'bzip2' is unsupported"},
                                  {"big", "middle", "neither little nor big"},
                                  {"endian: big\n", "", "no 'endian' field"},
                                  {"1 2 3", "1 2", "has 2 values"},
                                  {"1 2 3", "1 0 3", "'0' is not a whole number"},
                                  {"1 2 3", "1 2.5 3", "'2.5' is not a whole number"},
                                  {"3\nsizes: 1", "2\nsizes:", "dimension 2"},
                                  {"3\nsizes: 1", "4\nsizes: 3 2", "dimension 4"},
                                  {"raw", "raw\nkinds: domain domain RGB-color", "'RGB-color'"},
                                  {"raw", "raw\nspacings: 1 0 1", "zero or infinite"},
                                  {"raw", "raw\nspacings: 0,5 1 1", "field 'spacings'"},
                                  {"raw", "raw\nspace directions: (1,0,0) (0,1", "expected '(x,y,z)'"},
                                  {"raw", "raw\ntype: float", "given twice"},
                                  {"raw", "raw\nnonsense", "line 7"},
                                  {"raw", "raw\nbyte skip: -2", "field 'byte skip'"},
                                  {"raw", "raw\nline skip: 1000000000000", "lines to skip"}};
  for (const auto& edit : edits) CHECK_REFUSED(parse(replaced(header, edit[0], edit[1])), edit[2]);
}
