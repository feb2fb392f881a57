// What options can act on in C++, and in a protected shared library. It includes nothing, so that it compiles quickly.

void use(void *);

struct Shape {
    virtual ~Shape();
    virtual int area() const { return 1; }
};
Shape::~Shape() { use(this); }

Shape global;
extern int outside;
extern thread_local int counter;

inline int shared() { static Shape once; return once.area(); }
template <class T> __attribute__((noinline)) T twice(T x) { return x + x; }

int exported() { return outside + counter; }
int calls(Shape *shape) { return exported() + twice(shape->area()) + shared(); }
Shape *make() { return new Shape; }
void destroy(Shape *shape) { delete shape; }

int guarded() {
    char buffer[40];
    try {
        Shape local;
        use(buffer);
    } catch (...) {
        return 1;
    }
    return 0;
}
