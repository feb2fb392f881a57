// Containers, streams, virtual calls, casts, threads and exceptions. It must print what g++'s build prints.
#include <algorithm>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

struct Trace {
    std::string name;
    explicit Trace(std::string name) : name(std::move(name)) { std::cout << "+" << this->name << "\n"; }
    ~Trace() { std::cout << "-" << name << (std::uncaught_exceptions() ? " unwinding\n" : "\n"); }
};

static Trace global("global");
thread_local Trace per_thread("thread");

struct Shape {
    virtual ~Shape() = default;
    virtual double area() const = 0;
};
struct Named {
    virtual ~Named() = default;
    virtual std::string name() const { return "shape"; }
};
struct Square : virtual Shape {
    double side = 3;
    double area() const override { return side * side; }
};
struct Circle : Named, virtual Shape {
    double area() const override { return 3.14159; }
    std::string name() const override { return "circle"; }
};

struct ParseError : std::runtime_error {
    int column;
    ParseError(int column) : std::runtime_error("bad digit"), column(column) {}
};

static int parse(const std::string &text, size_t at = 0) {
    Trace frame("parse " + std::to_string(at));
    if (at == text.size()) return 0;
    if (!isdigit(text[at])) throw ParseError(at);
    return text[at] - '0' + 10 * parse(text, at + 1);
}

static void containers() {
    std::vector<int> numbers(1000);
    std::iota(numbers.begin(), numbers.end(), 1);
    std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a * 7919 % 1009 < b * 7919 % 1009; });
    std::map<std::string, int> ordered;
    std::unordered_map<int, long> hashed;
    for (int number : numbers) {
        ordered["k" + std::to_string(number % 7)] += number;
        hashed[number % 101] += long(number) * number;
    }
    std::ostringstream line;
    for (auto &[key, sum] : ordered) line << key << '=' << std::hex << sum << ' ';
    std::cout << line.str() << numbers[500] << ' ' << hashed.at(42) << "\n";

    std::istringstream words("12 2.5 end");
    int whole;
    long double real;
    std::variant<int, std::string> last;
    words >> whole >> real >> last.emplace<std::string>();
    std::visit([&](auto &value) { std::cout << std::setw(8) << whole * real << ' ' << value << "\n"; }, last);
}

static void classes() {
    std::vector<std::shared_ptr<Shape>> shapes = {std::make_shared<Square>(), std::make_shared<Circle>()};
    for (auto &shape : shapes) {
        auto *named = dynamic_cast<Named *>(shape.get());
        std::cout << (named ? named->name() : "unnamed") << ' ' << std::invoke(&Shape::area, shape) << "\n";
    }
    try {
        std::cout << dynamic_cast<Circle &>(*shapes[0]).name();
    } catch (const std::bad_cast &) {
        std::cout << "not a circle\n";
    }
}

static void exceptions() {
    std::function<void()> attempts[] = {
        [] { std::cout << parse("21") << "\n"; },
        [] { parse("12x"); },
        [] { std::vector<int>().at(3); },
        [] { throw 7; },
        [] { throw Square(); },
        [] {
            try {
                parse("?");
            } catch (...) {
                Trace handler("handler");
                throw;
            }
        },
    };
    long kept = 1;
    for (auto &attempt : attempts) {
        kept *= 3;
        try {
            attempt();
        } catch (const ParseError &error) {
            std::cout << error.what() << " at " << error.column << "\n";
        } catch (const std::logic_error &) {
            std::cout << "logic error\n";
        } catch (int number) {
            kept += number;
        } catch (...) {
            std::cout << "something else\n";
        }
    }
    std::cout << kept << "\n";
}

static void threads() {
    std::exception_ptr thrown;
    static std::once_flag once;
    for (int round = 0; round < 2; round++) {
        std::thread([&] {
            per_thread.name += std::to_string(round);
            try {
                std::call_once(once, [] { parse("!"); });
            } catch (...) {
                thrown = std::current_exception();
            }
        }).join();
    }
    try {
        std::rethrow_exception(thrown);
    } catch (const std::exception &error) {
        std::cout << "from a thread: " << error.what() << "\n";
    }
}

int main() {
    static Trace local("local");
    containers();
    classes();
    exceptions();
    threads();
}
