# The reference LAPACK and BLAS, linked statically: a tuned BLAS rounds differently from host to
# host, and loading one would slow the start of every command.
find_library(LAPACKE_ARCHIVE liblapacke.a REQUIRED)
find_library(LAPACK_ARCHIVE liblapack.a PATH_SUFFIXES lapack REQUIRED)
find_library(BLAS_ARCHIVE libblas.a PATH_SUFFIXES blas REQUIRED)
find_package(Threads REQUIRED)
warpgauge_layer(learn wg_base ${LAPACKE_ARCHIVE} ${LAPACK_ARCHIVE} ${BLAS_ARCHIVE} Threads::Threads m)
# Only LAPACK calls it, and LAPACK comes later on the linker's line.
target_link_options(wg_learn INTERFACE LINKER:--undefined=xerbla_)
