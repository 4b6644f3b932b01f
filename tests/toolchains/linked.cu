// Compiled twice, for sm_75 and (with SECOND) for SECOND_ARCHITECTURE, and linked. Nothing may be defined
// twice, and the linker must not merge the two files' executors.
#include <cstdio>

#include <marchkit/marchkit.cuh>

#if !defined(SECOND_ARCHITECTURE)
#define SECOND_ARCHITECTURE "sm_75"
#endif

std::string second_report();

#if defined(SECOND)
std::string second_report() { return to_string(marchkit::diagnose(marchkit::gpu{})); }
#else
int main() {
  const std::string first = to_string(marchkit::diagnose(marchkit::gpu{})), second = second_report();
  std::printf("%s\n%s\n", first.c_str(), second.c_str());
  const auto built_for = [](const std::string& report, const std::string& architecture) {
    return report.find(", for " + architecture + "\n") != std::string::npos;
  };
  return built_for(first, "sm_75") && built_for(second, SECOND_ARCHITECTURE) ? 0 : 1;
}
#endif
