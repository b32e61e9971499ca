# Names all the missing libraries at once, before any layer fails over one of them.
set(required_files
  sqlite3.h libsqlite3-dev   zlib.h zlib1g-dev          json-c/json.h libjson-c-dev
  xxhash.h libxxhash-dev     libzstd.a libzstd-dev      liblz4.a liblz4-dev
  libinih.a libinih-dev      libiberty.a libiberty-dev  liblapacke.a liblapacke-dev
  liblapack.a liblapack-dev  libblas.a libblas-dev      perfmon/pfmlib.h libpfm4-dev)

set(WARPGAUGE_PACKAGES "")
set(missing_files "")
set(missing_packages "")
while(required_files)
  list(POP_FRONT required_files file package)
  list(APPEND WARPGAUGE_PACKAGES ${package})
  unset(found)
  if(file MATCHES "\\.h$")
    find_file(found ${file} NO_CACHE)
  else()
    find_library(found ${file} PATH_SUFFIXES lapack blas NO_CACHE)
  endif()
  if(NOT found)
    string(APPEND missing_files " ${file}")
    string(APPEND missing_packages " ${package}")
  endif()
endwhile()
if(missing_files)
  message(FATAL_ERROR "Building Warpgauge needs${missing_files}. On Debian or Ubuntu:\n"
    "  apt-get install${missing_packages}\n"
    "Elsewhere, install the like, or use a wheel built on Debian, which needs none of them.")
endif()
