// libFuzzer's entry point. A target defines fuzz(), which may throw io::error and nothing else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "examples/io/file.hpp"

void fuzz(std::string_view bytes);

inline void require(bool condition) {
  if (!condition) std::abort();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is one file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const io::error& refusal) {
    require(refusal.what()[0] != '\0');
  }
  return 0;
}
