// Usage: nvrtc VERSION INCLUDE_DIR FILE...
// Compiles each file to machine code with NVRTC, and fails on any warning or another version. It needs no
// GPU.
#include <nvrtc.h>

#include <cstdio>
#include <string>

static bool compiles(const std::string& include_dir, const std::string& file) {
  const std::string source = "#include \"" + file + "\"\n", include = "-I" + include_dir;
  const char* const options[] = {"-std=c++17", "-arch=sm_90", include.c_str()};
  nvrtcProgram program = nullptr;
  if (nvrtcCreateProgram(&program, source.c_str(), "user.cu", 0, nullptr, nullptr) != NVRTC_SUCCESS)
    return false;
  const nvrtcResult result = nvrtcCompileProgram(program, 3, options);
  size_t log_size = 0, code_size = 0;
  nvrtcGetProgramLogSize(program, &log_size);
  std::string log(log_size, '\0');
  nvrtcGetProgramLog(program, log.data());
  nvrtcGetCUBINSize(program, &code_size);
  nvrtcDestroyProgram(&program);
  std::printf("%s: %s, %zu bytes\n%s", file.c_str(), nvrtcGetErrorString(result), code_size, log.c_str());
  return result == NVRTC_SUCCESS && log_size <= 1 && code_size > 0;
}

int main(int argc, char** argv) {
  int major = 0, minor = 0;
  nvrtcVersion(&major, &minor);
  const std::string version = std::to_string(major) + "." + std::to_string(minor);
  std::printf("NVRTC %s\n", version.c_str());
  bool all = argc > 3 && version == argv[1];
  for (int i = 3; i < argc; ++i) all = compiles(argv[2], argv[i]) && all;
  return all ? 0 : 1;
}
