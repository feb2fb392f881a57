# -frecord-command-line writes its section.
set -e
echo 'int x;' > a.c
$CC -O2 -frecord-command-line -c a.c; readelf -SW a.o | grep -q GCC.command.line
