# Takes a header's declarations out of namespace marchkit, for Doxygen alone.
s/^namespace marchkit {/extern "C++" {/
s/^namespace marchkit::/namespace /
