# The flags of Debian's, Ubuntu's and Fedora's packages take one start of clang.
set -e
printf '#!/bin/sh\necho start >> starts\nexec %s "$@"\n' "$CLANG" > counting
chmod +x counting
echo 'int f(void) { return 1; }' > a.c
HEDDLE_CLANG=./counting $CC --no-fallback -g -Wall -Wformat -Werror=format-security -Wdate-time -ffile-prefix-map=$PWD=. \
  -fstack-protector-strong -fstack-clash-protection -fcf-protection -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer \
  -flto=auto -ffat-lto-objects -fexceptions -grecord-gcc-switches -pipe -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -m64 \
  -march=x86-64 -mtune=generic -fasynchronous-unwind-tables -mtls-dialect=gnu2 -fPIC -MD -MT a.o -MF a.o.d -c a.c -o a.o
test "$(cat starts)" = start
grep -q Heddle a.o
