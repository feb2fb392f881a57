# -save-temps leaves the preprocessed source and the assembly.
set -e
echo 'int f(int x){return x+1;}' > a.c
$CC -O2 -save-temps -c a.c -o a.o; ls; [ -f a.i -a -f a.s -a -f a.o ]
