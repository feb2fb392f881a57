extern int exported, total(void);
extern _Thread_local int calls;
extern int hidden_answer(void) __attribute__((weak));

int open_answer(void) { return 2; }

int main(void) {
    exported = 300;
    calls += 10000;
    return total() != 42312 || hidden_answer;
}
