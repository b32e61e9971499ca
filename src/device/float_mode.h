// The simulator computes in the default floating-point mode, whatever the program has set, and
// leaves the program's mode and flags as it found them.
#pragma once

#include <fenv.h>
#include <stdint.h>

#ifdef __x86_64__
// Saving the x87's state took a tenth of a tiny launch. Only libc reads its control word, and that
// is nearly always the default.
enum { DEFAULT_X87_CONTROL = 0x37f, DEFAULT_MXCSR = 0x1f80 };

static inline fenv_t float_mode_enter(void) {
    fenv_t programs = {0};
    const uint16_t control = DEFAULT_X87_CONTROL;
    const uint32_t mxcsr = DEFAULT_MXCSR;
    __asm__ volatile("fnstcw %0; stmxcsr %1"
                     : "=m"(programs.__control_word), "=m"(programs.__mxcsr));
    if (programs.__control_word != DEFAULT_X87_CONTROL)
        __asm__ volatile("fldcw %0" : : "m"(control));
    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
    return programs;
}

static inline void float_mode_leave(const fenv_t *programs) {
    __asm__ volatile("ldmxcsr %0" : : "m"(programs->__mxcsr) : "memory");
    if (programs->__control_word != DEFAULT_X87_CONTROL)
        __asm__ volatile("fldcw %0" : : "m"(programs->__control_word));
}
#else
static inline fenv_t float_mode_enter(void) {
    fenv_t programs;
    fegetenv(&programs);
    fesetenv(FE_DFL_ENV);
    return programs;
}

static inline void float_mode_leave(const fenv_t *programs) {
    fesetenv(programs);
}
#endif
