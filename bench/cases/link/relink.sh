# A relink compiles only what an edit has touched, and writes the bytes of a cold link, on any number of threads.
set -e
export HEDDLE_FLAGS="$HEDDLE_FLAGS --stats stats.json"
write() { echo "int puts(const char *); static int n; __attribute__((noinline)) int $1(void) { return puts(\"$2\") + n++; }" > $1.c; }
write one first; write two second
echo 'int one(void), two(void); int main(void) { one(); two(); return 0; }' > main.c
$CC -g -c main.c one.c two.c; HEDDLE_CACHE=cache $CC main.o one.o two.o -o a
write one edited; $CC -g -c one.c; cp one.o cold.o
for round in 1 2; do HEDDLE_CACHE=cache $CC -g -c one.c; cmp one.o cold.o; done
HEDDLE_CACHE=cache $CC -Xheddle=-j1 main.o one.o two.o -o warm
python3 - <<'E'
import json
cache = {it["name"]: it["result"] for it in json.load(open("stats.json"))["cache"]["functions"]}
assert (cache["one"], cache["two"]) == ("miss", "hit"), cache
E
$CC -Xheddle=-j4 main.o one.o two.o -o cold; cmp warm cold; test "$(./warm | xargs)" = 'edited second'
