# Writes the systemd unit. It names the program by its full path, and `--prefix` can change that
# after the build, so this runs at installation.

set(prefix "${CMAKE_INSTALL_PREFIX}/")
cmake_path(ABSOLUTE_PATH prefix NORMALIZE)
cmake_path(APPEND prefix "${bindir}" joust OUTPUT_VARIABLE program)
string(REPLACE "%" "%%" program "${program}")

set(unit "${prefix}lib/systemd/system/joust.service")
message(STATUS "Installing: $ENV{DESTDIR}${unit}")
configure_file("${unit_template}" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
