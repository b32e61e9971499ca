// Finds steps in series, for detection.py. Usage: detect_steps THRESHOLD
// A line of input is a series: pairs of a value and its margin. A line of output has, for each
// step, its place and the values before and after it.
#include <stdio.h>
#include <stdlib.h>

#include "learn/shifts.h"

static void print_steps(Arena *arena, char *line, double threshold) {
    LIST(double) values = {0}, margins = {0};
    for (char *end;; line = end) {
        double value = strtod(line, &end);
        if (end == line)
            break;
        *LIST_PUSH(arena, values) = value;
        *LIST_PUSH(arena, margins) = strtod(end, &end);
    }
    Signal signal = {values.items, margins.items, values.count};
    Shifts shifts = shifts_in_noisy(arena, signal, threshold);
    for (uint32_t i = 0; i < shifts.list.count; i++) {
        const Shift *shift = &shifts.list.items[i];
        if (shift->kind == SHIFT_STEP)
            printf("%u %g %g ", shift->at, shift->before, shift->after);
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    static Error error;
    static Escape escape = {.error = &error};
    if (argc != 2 || setjmp(escape.target))
        return 2;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        Arena arena = {.escape = &escape};
        print_steps(&arena, line, strtod(argv[1], NULL));
        arena_release(&arena);
    }
    free(line);
    return 0;
}
