/* TSVC calls this after each run of a loop. It is compiled apart, so that the compiler under test must keep every run. */
int dummy(void) { return 0; }
