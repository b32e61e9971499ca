// The hooks that the dynamic linker calls in an LD_AUDIT library; see docs/loading.md. Every
// process under `warpgauge run` inherits them, so they do little until one uses CUDA.
#include <link.h>
#include <string.h>

#include "cuda/redirect/compilers.h"
#include "cuda/redirect/libraries.h"
#include "cuda/redirect/runtimes.h"

#define HOOK __attribute__((visibility("default")))

// glibc gives a constructor the program's arguments.
__attribute__((constructor)) static void on_load(int count, char **arguments, char **environment) {
    compilers_wrap_program(count, arguments, environment);
}

HOOK unsigned la_version(unsigned version) {
    return libraries_locate() && runtimes_locate() ? MIN(version, LAV_CURRENT) : 0;
}

// Comes before any search path, DT_RPATH included, and for full paths too.
HOOK char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    const char *ours = flag == LA_SER_ORIG ? libraries_replacement(basename(name)) : NULL;
    return (char *)(ours ? ours : name);
}

// The object is mapped, and none of its code has run.
HOOK unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
    (void)lmid;
    (void)cookie;
    Object object;
    if (object_open(map, &object)) {
        runtimes_redirect(&object);
        object_close(&object);
    }
    return LA_FLG_BINDFROM | (compilers_include(basename(map->l_name)) ? LA_FLG_BINDTO : 0);
}

// Called only for the symbols of objects that la_objopen marked LA_FLG_BINDTO.
HOOK uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *user, uintptr_t *owner,
                            unsigned *flags, const char *name) {
    (void)index;
    (void)user;
    (void)owner;
    (void)flags;
    return compilers_wrap(name, symbol->st_value);
}
