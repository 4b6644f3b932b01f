# run.sh builds the fuzzers. This target only puts their sources in compile_commands.json, for the linter.
add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL)
marchkit_sources(fuzz_sources image.cpp npy.cpp nrrd.cpp transforms.cpp)
