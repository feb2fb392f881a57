extern int counter, pick(int, long *), call_replaceable(void);

int replaceable(void) { return 2; }

int main(void) {
    long out;
    return counter != 1 || pick(3, &out) != 13 || call_replaceable() != 2;
}
