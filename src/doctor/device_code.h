// The kernels in a file, read as the simulator would read them for the card.
#pragma once

#include "doctor/examining.h"
#include "ptx/fatbin.h"

// `file` is host code, a fatbin, a cubin or PTX. False where it holds no kernel. `worst` is the
// health of a file in which no kernel can run.
bool examine_device_code(Checkup *checkup, const char *name, Bytes file, Health worst);

// Whether most of its modules do, by their headers alone, which is quick for the largest file.
bool holds_ptx(Bytes file, unsigned compute_capability);
