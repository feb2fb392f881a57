set -e
cat >library.c <<'C'
_Thread_local long shared = 5;
static _Thread_local struct { char before[5000]; int own; } far = {.own = 1};
long step(long a, long b, double c) { far.own += a; shared += b; return far.own + shared + a + b + c; }
C
cat >main.c <<'C'
#include <pthread.h>
extern _Thread_local long shared;
static _Thread_local long own = 3;
long step(long, long, double);
static void *work(void *by) { own += (long)by; shared += own; return (void *)step(1, 2, 3); }
int main(void) {
    pthread_t thread;
    void *theirs, *ours = work((void *)10);
    pthread_create(&thread, 0, work, (void *)20);
    pthread_join(thread, &theirs);
    return !((long)ours == 28 && (long)theirs == 38 && shared == 20 && own == 13);
}
C
for linker in bfd lld-22; do
    for model in global-dynamic initial-exec; do
        $CC -g -fuse-ld=$linker -ftls-model=$model -fPIC -fno-semantic-interposition -shared library.c -o libstep.so
        $CC -g -fuse-ld=$linker main.c -L. -lstep -Wl,-rpath,"$PWD" -pthread -o a
        $RUN ./a
    done
    $CC -fuse-ld=$linker -fPIC main.c library.c -pthread -o a
    $RUN ./a
done
$CC -fno-pic -static main.c library.c -pthread -o a
$RUN ./a
$CC -g -c library.c
llvm-dwarfdump-22 --verify library.o
