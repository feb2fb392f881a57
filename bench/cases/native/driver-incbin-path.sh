# `.incbin` in a C file's assembly finds its file along -I.
mkdir assets; printf 'plum' > assets/word.bin
cat > t.c <<'END'
__asm__(".pushsection .rodata\nword: .incbin \"word.bin\"\n.popsection");
extern const char word[] __attribute__((visibility("hidden")));
int main(void) { return word[0] != 'p' || word[3] != 'm'; }
END
$CC -Iassets t.c -o t || exit 1
./t
