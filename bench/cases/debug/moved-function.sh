# A function that an edit has only moved down its file comes from the cache, with its new lines.
set -e
second='int second(int x) {
    int twice = x * 2;
    return twice + 1;
}'
printf 'int first(int x) { return x; }\n%s\n' "$second" > a.c
HEDDLE_CACHE=cache $CC -g -c a.c
printf 'int first(int x) {\n    return x + 5;\n}\n%s\n' "$second" > a.c
HEDDLE_CACHE=cache $CC -g -c a.c -Xheddle=--stats=stats.json -o warm.o
python3 - <<'X'
import json
cache = {it["name"]: it["result"] for it in json.load(open("stats.json"))["cache"]["functions"]}
assert cache == {"first": "miss", "second": "hit"}, cache
X
$CC -g -c a.c -o cold.o; cmp warm.o cold.o
