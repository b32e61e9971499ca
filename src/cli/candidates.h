// What may be typed next, for the shells' completion.
#pragma once

// `words` follow "warpgauge", and the last is the one being typed. Prints a line for each
// candidate, with a tab before any description. A last line may leave more to the shell: ":files",
// ":folders", or ":program N", where word N, counted from 1, starts another program's command.
void print_candidates(char *const *words, int count);
