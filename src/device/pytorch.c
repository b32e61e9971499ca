#include "device/pytorch.h"

#include <pthread.h>
#include <string.h>

#include "base/bits.h"

bool pytorch_is_autograd_thread(void) {
    static const char prefix[] = "pt_autograd_";
    char name[16];
    return pthread_getname_np(pthread_self(), name, sizeof name) == 0 &&
           strncmp(name, prefix, strlen(prefix)) == 0;
}

void pytorch_remove_counters(char *range_name) {
    if (!strstr(range_name, ", op_id = "))
        return;
    char *inputs = strstr(range_name, ", input_op_ids = "); // the last field
    if (inputs)
        *inputs = '\0';
    static const char *const counters[] = {", seq = ", ", op_id = "};
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        char *field = strstr(range_name, counters[i]);
        if (!field)
            continue;
        const char *rest = field + strlen(counters[i]);
        rest += strspn(rest, "0123456789");
        memmove(field, rest, strlen(rest) + 1);
    }
}
