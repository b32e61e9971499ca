#include <lapacke.h>
#include <stddef.h>

// LAPACK's hook for a bad argument. Its own would end the process; without it the routine returns
// a status.
void xerbla_(const char *routine, const lapack_int *argument, size_t routine_length);

void xerbla_(const char *routine, const lapack_int *argument, size_t routine_length) {
    (void)routine, (void)argument, (void)routine_length;
}
