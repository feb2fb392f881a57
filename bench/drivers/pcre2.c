/* Search mixed data with PCRE2's backtracking and automaton matchers, substitute, and compile bad patterns. */
#include "common.h"
#include "pcre2.h"

enum { SIZE = 300000 };

static const char *const patterns[] = {
    "\\b(\\w+) \\1\\b",
    "(?i)GET /WIKI/(?<page>[a-z]+)\\.html status=\\d{3} bytes=(\\d{1,3})$",
    "(?<=e)t(?!a)[^\\s]*?n",
    "\\b((.)(?1)\\2|.?)\\b(?<=\\w{3})",
    "(?>[aeiou]+)[st]++(?:h|r(*SKIP)e)",
    "^\\[0*([1-9])(?(1)\\d+|x)\\]",
    "(*UTF)(*UCP)\\p{Ll}{9,}\\X",
    "tea|eta|ate|[[:digit:]]{5}\\K\\d",
    "(a",
    "[z-a]",
};

/* Counts the matches and sums their ends. */
static void search(const char *how, pcre2_code *code, PCRE2_SPTR text, int automaton) {
    pcre2_match_data *match = pcre2_match_data_create(16, NULL);
    PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match);
    int workspace[1000], status = 0, count = 0;
    uint32_t sum = 0;
    for (size_t at = 0; at < SIZE; at = bounds[1] + (bounds[0] == bounds[1]), count++) {
        uint32_t options = at ? PCRE2_NO_UTF_CHECK : 0;
        status = automaton ? pcre2_dfa_match(code, text, SIZE, at, options, match, NULL, workspace, 1000)
                           : pcre2_match(code, text, SIZE, at, options, match, NULL);
        if (status < 0) break;
        sum = checksum(sum, bounds, 2 * sizeof *bounds);
    }
    printf("  %s: %d matches %08x, then %d\n", how, count, sum, status);
    pcre2_match_data_free(match);
}

int main(void) {
    unsigned char *text = sample_data(SIZE), *replaced = malloc(8 * SIZE);
    for (size_t i = 0; i < SIZE; i++) text[i] &= 0x7f;
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        int error;
        PCRE2_SIZE offset, size = 8 * SIZE;
        pcre2_code *code =
            pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE, &error, &offset, NULL);
        puts(patterns[i]);
        if (!code) {
            pcre2_get_error_message(error, replaced, 200);
            printf("  at %zu: %s\n", offset, replaced);
            continue;
        }
        search("backtracking", code, text, 0);
        search("automaton", code, text, 1);
        int count = pcre2_substitute(code, text, SIZE, 0, PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_EXTENDED, NULL,
                                     NULL, (PCRE2_SPTR) "<\\U$0\\E>", PCRE2_ZERO_TERMINATED, replaced, &size);
        CHECK(count >= 0);
        printf("  replaced %d: %08x\n", count, checksum(0, replaced, size));
        pcre2_code_free(code);
    }
    return 0;
}
