// Built with -finstrument-functions by test_functions.py.
static volatile int sink;

static void hidden() {
    sink = 1;
}

namespace shapes {
namespace {
int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
} // namespace

template <class T>
struct Grid {
    void step(T) {
        hidden();
    }
    void fail() {
        throw 1;
    }
};
} // namespace shapes

int main() {
    shapes::Grid<float> floats;
    for (int i = 0; i < 3; i++)
        floats.step(1);
    shapes::Grid<int>().step(1);
    try {
        floats.fail();
    } catch (int) {
        sink = shapes::fibonacci(10);
    }
}
