/* Exercise QuickJS: its interpreter, collector, big integers, number formatting, regular expressions and library. */
#include "common.h"
#include "quickjs.h"

static const char *const scripts[] = {
    "const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); fib(25)",

    "let f = 1n; for (let i = 1n; i <= 400n; i++) f *= i;"
    "[f % (2n ** 127n - 1n), f.toString(36).length, -f >> 2800n, BigInt.asIntN(70, f / 7n ** 60n + 5n)]",

    "let x = 0.1, s = []; for (let i = 0; i < 2000; i++) { x = x * -3.7 % 1e15 + i / 7; s.push(x, x | 0, x >>> 3); }"
    "[s.slice(-6), x.toFixed(9), x.toPrecision(5), x.toString(7), parseFloat('4.9e-324'), 1 / -0, 2 ** 53 + 1]",

    "const counts = new Map; for (const [w] of text.matchAll(/[a-z]{3,}/g)) counts.set(w, (counts.get(w) ?? 0) + 1);"
    "[...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, 6)",

    "const tree = d => d ? {l: tree(d - 1), r: tree(d - 1), s: 'n\\u00e9' + d} : null;"
    "let n = 0; for (let i = 0; i < 10; i++) { const t = tree(10); n += JSON.stringify(JSON.parse("
    "JSON.stringify(t))).length; t.cycle = t; } n",

    "class A { #v; constructor(v) { this.#v = v; } get v() { return this.#v; } }"
    "class B extends A { *[Symbol.iterator]() { for (let i = 0; i < this.v; i++) yield i; } }"
    "let caught = 0, sum = 0; for (const i of new Proxy([...new B(20000)], {get: (t, k) => t[k]}))"
    "  try { if (i % 97 == 0) null.x; sum += i; } catch (e) { caught += e instanceof TypeError; } [sum, caught]",

    "const a = Float32Array.from({length: 5000}, (_, i) => Math.sqrt(i * 7919 % 1009) - 9).sort();"
    "const view = new DataView(a.buffer); [a[7], view.getInt16(401), view.getBigUint64(96), Uint8ClampedArray.from(a)"
    ".reduce((p, q) => p + q), new Float16Array(a)[99]]",

    "['Stra\\u00dfe \\u0130'.toUpperCase(), '\\u1e69'.normalize('NFD').length, /\\p{Script=Greek}+/u.exec('a\\u03b1\\u03b2')"
    ".index, new Date(Date.UTC(2001, 8, 9, 1, 46, 40)).toISOString(), encodeURIComponent('\\u20ac &')]",
};

int main(void) {
    enum { SIZE = 300000 };
    JSRuntime *runtime = JS_NewRuntime();
    JSContext *js = JS_NewContext(runtime);
    /* Unoptimised frames are large, and the scripts do not recurse deeply. */
    JS_SetMaxStackSize(runtime, 0);
    unsigned char *text = sample_data(SIZE);
    for (size_t i = 0; i < SIZE; i++) text[i] &= 0x7f;
    JSValue global = JS_GetGlobalObject(js);
    JS_SetPropertyStr(js, global, "text", JS_NewStringLen(js, (char *)text, SIZE));
    JS_FreeValue(js, global);
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        JSValue result = JS_Eval(js, scripts[i], strlen(scripts[i]), "script", JS_EVAL_TYPE_GLOBAL);
        if (JS_IsException(result)) return puts(JS_ToCString(js, JS_GetException(js))), 1;
        const char *shown = JS_ToCString(js, result);
        puts(shown);
        JS_FreeCString(js, shown);
        JS_FreeValue(js, result);
    }
    JS_FreeContext(js);
    JS_FreeRuntime(runtime);
    return 0;
}
