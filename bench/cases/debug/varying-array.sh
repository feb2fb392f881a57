# The length of an array is read from the running program.
set -e
cat > a.c <<'X'
void stop(int *cells) { __asm__ volatile("" :: "r"(cells) : "memory"); }
void (*volatile call)(int *) = stop;
int main(int count, char **words) {
    int length = count + 2, cells[length];
    for (int i = 0; i < length; i++) cells[i] = i * i;
    call(cells);
    return cells[length - 1] - 4;
}
X
$CC -g a.c -o a
gdb -nx -batch -ex 'break stop' -ex run -ex up -ex 'print cells' a 2>&1 | tee log
grep -qF '$1 = {0, 1, 4}' log
