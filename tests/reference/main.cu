// reference_cases DIR runs every case folder under DIR on every backend, and prints a line for each.

#include "tests/reference/operations.hpp"

namespace {

using namespace reference;
namespace fs = std::filesystem;

/// The folders, at any depth, that hold an array or no other folder. The top one counts only for an array.
void find_cases(const fs::path& folder, bool top, std::set<fs::path>& cases) {
  bool has_arrays = false, has_folders = false;
  for (const auto& entry : fs::directory_iterator(folder)) {
    has_arrays |= entry.path().extension() == ".npy";
    if (!entry.is_directory() || entry.path().filename().string()[0] == '.') continue;
    has_folders = true;
    find_cases(entry.path(), false, cases);
  }
  if (has_arrays || (!top && !has_folders)) cases.insert(folder);
}

class runner {
 public:
  runner() {
    for (const auto family : {marching_operations, compositing_operations, scan_operations,
                              proposal_operations, volume_operations})
      operations_.merge(family());
  }

  void run_everywhere(const fs::path& folder) {
    run(folder, "cpu", testing::backend<mk::cpu>());
    run(folder, "warp", testing::backend<testing::simulated_warp>());
    for (const bool captured : {false, true}) {
      const char* name = captured ? "graph" : "gpu";
#if defined(__CUDACC__)
      if (testing::gpu_present()) {
        run(folder, name, testing::gpu_backend(captured));
        continue;
      }
#endif
      if (testing::gpu_required()) {
        report(failed_, "FAILED", name, folder,
               ": MARCHKIT_REQUIRE_GPU=1, but there is no GPU or no CUDA build");
      } else {
        report(skipped_, "skipped", name, folder, ": no GPU, or no CUDA build");
      }
    }
  }

  int finish() const {
    std::printf("%d passed, %d failed, %d skipped\n", passed_, failed_, skipped_);
    return failed_ == 0 ? 0 : 1;
  }

 private:
  template <class Executor>
  void run(const fs::path& folder, const char* backend, const testing::backend<Executor>& on) {
    try {
      const std::string label = folder.filename().string(), name = label.substr(0, label.find('.'));
      const auto found = operations_.find(name);
      if (found == operations_.end()) throw std::runtime_error("unknown operation '" + name + "'");
      case_folder files(folder);
      found->second(case_run<Executor>{on, files});
      files.require_all_compared();
      report(passed_, "ok", backend, folder, "");
    } catch (const std::exception& error) {
      report(failed_, "FAILED", backend, folder, std::string(": ") + error.what());
    }
  }

  static void report(int& count, const char* verdict, const char* backend, const fs::path& folder,
                     const std::string& detail) {
    ++count;
    std::printf("%-7s %-5s %s%s\n", verdict, backend, folder.filename().string().c_str(), detail.c_str());
  }

  operation_table operations_;
  int passed_ = 0, failed_ = 0, skipped_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const bool help = argc == 2 && (std::string(argv[1]) == "--help" || std::string(argv[1]) == "-h");
  if (help || argc != 2) {
    std::fputs(
        "usage: reference_cases DIR\n"
        "Runs each folder OPERATION.LABEL of .npy files under DIR on every backend.\n",
        help ? stdout : stderr);
    return help ? 0 : 2;
  }
  try {
    if (!fs::is_directory(argv[1])) throw std::runtime_error("is not a folder");
    std::set<fs::path> cases;
    find_cases(fs::canonical(argv[1]), true, cases);
    if (cases.empty()) throw std::runtime_error("holds no case folders");
    runner all;
    for (const fs::path& folder : cases) all.run_everywhere(folder);
    return all.finish();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "reference_cases: %s: %s\n", argv[1], error.what());
    return 2;
  }
}
