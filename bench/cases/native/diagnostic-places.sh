# The back end's diagnostics name the source's line without -g, and obey -w, -W options and pragmas.
set -e
cat > a.c <<'END'
__attribute__((warning("is slow"))) void slow(void);
void use(char *);
void large(void) { char b[999]; use(b); }
void call(void) {
  slow();
}
#pragma GCC diagnostic ignored "-Wframe-larger-than="
#pragma GCC diagnostic ignored "-Wattribute-warning"
void excused(void) { char b[999]; use(b); slow(); }
END
shows() { count=$1; shift; $CC -Wframe-larger-than=500 "$@" -c a.c 2>err; test "$(grep -c ': warning: ' err)" = "$count"; }
fails() { if $CC -Wframe-larger-than=500 "$@" -c a.c -o b.o 2>err; then false; else test ! -e b.o; fi; }
shows 2
grep -q '^a.c:3:.*stack frame size' err
grep -q '^a.c:5:3: .*is slow' err
if readelf -SW a.o | grep debug_; then exit 1; fi
shows 2 -g -ffile-prefix-map=a.c=b.c
shows 0 -w -Werror
shows 1 -Wno-attribute-warning
shows 1 -Werror -Wno-frame-larger-than -Wno-error=attribute-warning
fails -Werror
fails -Werror=attribute-warning
printf '__attribute__((error("never"))) void never(void);\nvoid f(void) { never(); }\n' > a.c
fails -w
grep -q '^a.c:2:16: error: .*never' err
