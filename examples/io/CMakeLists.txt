# File readers and writers for the examples. npy.hpp is header-only and needs none of this.
find_package(Threads REQUIRED)

add_library(marchkit_example_io STATIC)
marchkit_sources(marchkit_example_io
  camera_keys.cpp dataset.cpp image.cpp jpeg.cpp nrrd.cpp nrrd_header.cpp nrrd_orientation.cpp png.cpp transforms.cpp)
target_include_directories(marchkit_example_io PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_features(marchkit_example_io PUBLIC cxx_std_17)
target_link_libraries(marchkit_example_io PRIVATE
  JPEG::JPEG PNG::PNG ZLIB::ZLIB nlohmann_json::nlohmann_json Threads::Threads)
