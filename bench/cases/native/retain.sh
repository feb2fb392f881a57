# Symbols marked `retain` survive --gc-sections; those marked only `used` need not.
set -e
cat > a.c <<'END'
__attribute__((used, retain)) static const char version[] = "@(#)KEEP-ME 1.0";
__attribute__((used, retain)) void debug_dump(void) {}
END
echo 'int main(void) { return 0; }' > m.c
$CC a.c m.c -Wl,--gc-sections -o a
grep -q KEEP-ME a
nm a | grep -q debug_dump
