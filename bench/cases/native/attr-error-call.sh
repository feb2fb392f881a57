# A call that survives to a function marked error(..) fails the compile, and one to warning(..) warns.
echo '__attribute__((error("too wide"))) void reject(void); void f(void) { reject(); }' > e.c
echo '__attribute__((warning("is slow"))) void slow(void); void f(void) { slow(); }' > w.c
bad=0
$CC -c e.c 2> e.txt && { echo "error attribute: accepted"; bad=1; }
$CC -c w.c 2> w.txt; grep -q 'is slow' w.txt || { echo "warning attribute: silent"; bad=$((bad + 2)); }
exit $bad
