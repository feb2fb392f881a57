# -fstack-usage, -save-temps, -ftime-trace and -MJ leave their files under the object's name, and no others.
bad=0; mkdir out
echo 'int f(int i) { volatile char b[200]; b[i] = 1; return b[0]; }' > u.c
want() { flag=$1; shift; rm -f out/*; $CC $flag -c u.c -o out/u.o || { echo "$flag: failed"; bad=1; }
  for f; do [ -s "$f" ] || { echo "$flag: no $f"; bad=1; }; done
  for f in ./*; do case $f in ./u.c|./out) ;; *) echo "$flag: stray $f"; rm -f "$f"; bad=1 ;; esac; done; }
want -fstack-usage out/u.o out/u.su
want -save-temps=obj out/u.o out/u.i
want -ftime-trace out/u.o out/u.json
want "-MJ out/u.entry" out/u.o out/u.entry
grep -q '"output": "out/u.o"' out/u.entry || { echo "-MJ: $(grep -o '"output": "[^"]*"' out/u.entry)"; bad=1; }
exit $bad
