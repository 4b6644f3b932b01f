#!/usr/bin/env bash
# The reference site: its comments, its links and the list in docs/reference.md.
source "$(dirname "$0")/../common.sh"

export PYTHONDONTWRITEBYTECODE=1
doxygen=$tools/doxygen/bin/doxygen
site=$out/build/site
copy=$out/copy

build_site() {
  cmake -S . -B "$out/build" "-DDOXYGEN_EXECUTABLE=$doxygen" -DMARCHKIT_{CUDA,BUILD_{EXAMPLES,TESTS,BENCH}}=OFF
  cmake --build "$out/build" --target marchkit_docs
}

# fails COMMAND...: keeps what it said for `said`.
fails() { if "$@" &> "$out/said"; then return 1; fi; }
said() { grep -F -- "$1" "$out/said" || { echo "not reported: $1" && false; }; }

# A small project with one fault of each kind stands in for this one.
faults_are_caught() {
  rm -rf "$copy"
  cp -r tests/site_faults "$copy"
  cp -r docs/site "$copy/docs"

  fails python3 "$copy/docs/site/build_site.py" "$copy/site" "$doxygen"
  said "README.md:3: broken link to docs/gone.md: there is no such file"
  said "README.md:4: broken link to docs/reference.md#gone: there is no such heading"
  said "README.md:5: broken link to gone.png: there is no such file"
  said "argument 'renamed' of command @param is not found"

  fails python3 .ci/docs/check_comments.py "$copy/site/xml"
  for name in @file BARE_MACRO bare_{constant,alias,function,struct,enum} fine_options::bare_{member,method} \
    fine_enum::bare_value; do
    said " $name has no comment"
  done
  said "whole_array_call has no @param for output"
  [[ $(grep -c ' has no ' "$out/said") == 11 ]]

  fails python3 .ci/docs/check_listing.py "$copy/site/xml" "$copy/docs/reference.md"
  said "does not list bare_function with faults.hpp"
  said "does not list fine_options with faults.hpp"
  said "lists removed_call, which faults.hpp does not declare"
  said "lists fine_options, which other.hpp does not declare"
  said "shows misnamed.hpp, but links to other.hpp"

  echo '<a href="gone.html"></a><a href="#gone"></a>' > "$copy/site/html/structdetail_1_1x.html"
  fails python3 .ci/docs/check_site.py "$copy/site/html"
  said "links to gone.html, but there is no such file"
  said "links to #gone, but there is no such anchor"
  said "describes something private"
}

check "the site builds with no warning, and the manual has no broken link" build_site
check "every public name has a comment" python3 .ci/docs/check_comments.py "$site/xml"
check "docs/reference.md lists every call" python3 .ci/docs/check_listing.py "$site/xml" docs/reference.md
check "the site has no broken link" python3 .ci/docs/check_site.py "$site/html"
check "faults are caught" faults_are_caught
