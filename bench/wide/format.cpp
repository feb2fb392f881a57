// Formats a report of integers, floats, strings and ranges with {fmt}.
#define FMT_HEADER_ONLY
#include <cstdint>
#include <fmt/format.h>
#include <fmt/printf.h>
#include <fmt/ranges.h>
#include <map>
#include <string>
#include <vector>

static uint64_t state = 1;
static uint32_t below(uint32_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return ((state >> 32) * limit) >> 32;
}

int main() {
    uint64_t sum = 0;
    for (int page = 0; page < 300; page++) {
        fmt::memory_buffer text;
        auto out = std::back_inserter(text);
        std::map<std::string, int> counts;
        for (int line = 0; line < 400; line++) {
            std::string name = fmt::format("item-{:03x}", below(40));
            double price = below(1000000) / 37.0;
            std::vector<unsigned> sizes(below(6), below(100000));
            fmt::format_to(out, "{:<12}|{:>+9}|{:10.3f}|{}|{:#b}\n", name, int(below(90000)) - 45000, price, price / 3, below(300));
            fmt::format_to(out, "{:*^{}} {} {:e}\n", fmt::sprintf("%5d%%", below(101)), 8 + below(8), sizes, float(price));
            counts[name]++;
        }
        fmt::format_to(out, "{}\n", counts);
        for (char letter : text) sum = sum * 31 + letter;
    }
    fmt::print("{}\n", sum);
}
