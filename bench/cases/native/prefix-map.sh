# -ffile-prefix-map gives the same object in two folders, with an absolute source path such as CMake passes.
set -e
for d in one second; do mkdir $d; (cd $d; echo 'int f(void){return 1;}' > a.c; $CC -O2 -g -ffile-prefix-map=$PWD=. -c $PWD/a.c -o g.o; $CC -O2 -ffile-prefix-map=$PWD=. -c $PWD/a.c -o n.o); done
rc=0; cmp one/g.o second/g.o || rc=1; cmp one/n.o second/n.o || rc=1; exit $rc
