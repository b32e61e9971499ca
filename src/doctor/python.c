// A Python environment: which GPU clients it has, and whether those builds can be simulated.
#include "doctor/binary.h"
#include "doctor/device_code.h"

static const char *const probe[] = {
#include "client_probe.inc"
};

#define TORCH_CURE                                                                                 \
    "CONDA_OVERRIDE_CUDA=12.9 micromamba create -n torch -c conda-forge 'pytorch=2.10=cuda129*'"

// Otherwise a random.py or ast.py in the present folder would run in place of Python's own.
#define FORGET_PRESENT_FOLDER "import sys; sys.path[:] = filter(None, sys.path)\n"

typedef struct {
    const char *module, *name;
    const char *installing; // NULL for one that has not been tried on the simulator
} Client;

static const Client clients[] = {
    {"cupy", "CuPy", "pip install cupy-cuda13x"},
    {"numba_cuda", "numba-cuda", "pip install 'numba-cuda[cu13]'"},
    {"triton", "Triton", "pip install triton"},
    {"pycuda", "PyCUDA", "micromamba install -c conda-forge pycuda"},
    {"cuda", "cuda-bindings", "pip install cuda-bindings"},
    {"kernel_tuner", "Kernel Tuner", "pip install kernel-tuner"},
    {"torch", "PyTorch", TORCH_CURE},
    {"numba", "the CUDA target built into Numba", NULL},
    {"jax", "JAX", NULL},
    {"tensorflow", "TensorFlow", NULL},
};

// NULL for a build that works.
static const char *fault_of_torch(Checkup *checkup, const char *folder) {
    Bytes file;
    Error ignored;
    if (!binary_open(checkup_text(checkup, "%s/lib/libtorch_cuda.so", folder), &file, &ignored))
        return "was built without CUDA";
    bool has_ptx = holds_ptx(file, checkup->gpu->compute_capability);
    binary_close(file);
    return has_ptx ? NULL : "holds machine code but no PTX, as PyPI's wheels do";
}

// True for a client that the script can use. A fault is only a warning while another such is left.
static bool examine_client(Checkup *checkup, const Client *client, char *fields, bool all_matter) {
    bool matters = *strsep(&fields, "\t") || all_matter;
    const char *version = fields ? strsep(&fields, "\t") : "", *folder = fields ? fields : "";
    const char *fault = !*folder                           ? "is not installed"
                        : !client->installing              ? "has not been tried on the simulator"
                        : !strcmp(client->module, "torch") ? fault_of_torch(checkup, folder)
                                                           : NULL;
    Health health = !fault ? HEALTH_OK : matters ? HEALTH_WARNING : HEALTH_NOTE;
    report_check(checkup, health, "client", "%s%s%s %s", client->name, *version ? " " : "", version,
                 fault ? fault : "can be simulated")
        ->cure = fault ? client->installing : NULL;
    checkup->uses_cuda |= matters;
    return matters && (!fault || (*folder && !client->installing));
}

void examine_python(Checkup *checkup, const char *interpreter, const char *script) {
    enum { FIXED_WORDS = 4 };
    const char *source = checkup_text(checkup, FORGET_PRESENT_FOLDER "%s", probe[0]);
    const char *argv[FIXED_WORDS + COUNT_OF(clients) + 1] = {interpreter, "-c", source,
                                                             script ? script : ""};
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        argv[FIXED_WORDS + i] = clients[i].module;
    char *listing = output_of(checkup, argv, NULL);
    if (!listing) {
        report_check(checkup, HEALTH_WARNING, "Python", "%s did not list its packages", interpreter)
            ->cure = "see that it starts, and is Python 3.8 or later";
        return;
    }
    report_check(checkup, HEALTH_OK, "Python", "%s, %s", strsep(&listing, "\n"), interpreter);
    // A script that imports none itself may use any, through its own modules.
    bool all_matter = !listing || !strstr(listing, "\timported\t"), any_works = false;
    uint32_t first = checkup->checks.count;
    for (char *line; (line = strsep(&listing, "\n"));) {
        const char *module = strsep(&line, "\t");
        for (size_t i = 0; line && i < COUNT_OF(clients); i++)
            if (!strcmp(module, clients[i].module))
                any_works |= examine_client(checkup, &clients[i], line, all_matter);
    }
    for (uint32_t i = first; !any_works && !all_matter && i < checkup->checks.count; i++)
        if (checkup->checks.items[i].health == HEALTH_WARNING)
            checkup->checks.items[i].health = HEALTH_PROBLEM;
}
