// Starts one of NVIDIA's own libraries, which must load and then fail by name.
// Usage: test_libs_closed LIBRARY FUNCTION, for a function that creates a handle.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments) {
    void *library = count == 3 ? dlopen(arguments[1], RTLD_NOW) : NULL, *handle;
    int (*create)(void **) = library ? dlsym(library, arguments[2]) : NULL;
    if (!create) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    puts(create(&handle) ? "it failed" : "it started");
    return 0;
}
