# Each dependency file has clang's name, and its rule names the output that the user asked for.
bad=0; mkdir 'o d'; echo '#define N 0' > n.h; printf '#include "n.h"\nint main(void) { return N; }\n' > m.c
rule() { grep -qF "$2" "$1" 2>/dev/null && grep -q n.h "$1" || { echo "$3: $1 is '$(head -1 "$1" 2>&1)'"; bad=1; }; rm -f ./*.d; }
$CC -Wp,-MD,k.d -c m.c -o k.o; rule k.d 'k.o:' -Wp,-MD
$CC -Wp,-MMD,k.d m.c -o prog; rule k.d 'prog:' '-Wp,-MMD link'
$CC -MMD -c m.c -o 'o d/x.y.o'; rule 'o d/x.y.d' 'o\ d/x.y.o:' spaces
$CC -MMD -MFj.d -MTgoal -c m.c; rule j.d 'goal:' joined
$CC -MD m.c; rule m.d 'm.o:' 'link, no -o'
printf '%s\n' '-MMD -c m.c' '-o "o d/r.o"' > args; echo @args > outer; $CC @outer; rule 'o d/r.d' 'r.o:' response
$CC --write-user-dependencies -c m.c -o l.o; rule l.d 'l.o:' --write-user-dependencies
rm -f m.o; $CC -c m.c --output=long.o; [ -s long.o ] || { echo "--output=: no long.o; made: $(ls m.o 2>&1)"; bad=1; }
rm -f m.o; $CC --compile m.c; [ -s m.o ] || { echo "--compile: no m.o"; bad=1; }
exit $bad
