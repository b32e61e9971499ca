/* Regions of CPU code, for `warpgauge record`. `warpgauge record --flags` prints what the compiler
 * needs. In a program that is not being recorded, each call returns at once. */
#ifndef WARPGAUGE_H
#define WARPGAUGE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Starts a pass through a region on this thread. Regions nest. The name is copied. */
void warpgauge_begin(const char *name);

/* Adds to the size of the innermost pass, in any unit: rows, bytes, requests. Costs are then judged
 * for each unit, so that runs on different inputs can be compared. */
void warpgauge_work(double amount);

/* Ends the pass that this thread began last. */
void warpgauge_end(void);

#ifdef __cplusplus
}
#endif

/* A pass that ends with the enclosing block, however that is left. */
#define WARPGAUGE_REGION(name)                                                                     \
    __attribute__((cleanup(warpgauge_leave_), unused)) char WARPGAUGE_NAME_(__LINE__) =            \
        (warpgauge_begin(name), '\0')

#define WARPGAUGE_NAME_(line) WARPGAUGE_PASTE_(warpgauge_region_, line)
#define WARPGAUGE_PASTE_(left, right) left##right

__attribute__((no_instrument_function)) static __inline__ void warpgauge_leave_(char *region) {
    (void)region;
    warpgauge_end();
}

#endif
