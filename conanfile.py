"""marchkit as a header-only Conan 2 package: conan create ."""

import re
from pathlib import Path

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy


class MarchkitRecipe(ConanFile):
    name = "marchkit"
    description = "Header-only CUDA/C++17 ray-marching primitives"
    license = "MIT"
    topics = ("cuda", "ray-marching", "volume-rendering", "nerf", "header-only")
    package_type = "header-library"
    settings = "compiler"
    exports_sources = "include/*", "LICENSE"
    no_copy_source = True

    def set_version(self) -> None:
        header = Path(self.recipe_folder, "include/marchkit/version.hpp").read_text()
        self.version = ".".join(re.findall(r"#define MARCHKIT_VERSION_\w+ (\d+)", header))

    def validate(self) -> None:
        check_min_cppstd(self, 17)

    def package_id(self) -> None:
        self.info.clear()

    def package(self) -> None:
        copy(self, "include/*", self.source_folder, self.package_folder)
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
