// Model files. docs/prediction.md describes the format. They hold numbers and names alone, and
// every one is checked when it is read.
#pragma once

#include "predict/files.h"
#include "predict/model.h"

void models_write(Study *study, const ModelSet *models, const char *path);
ModelSet models_read(Study *study, const char *path);

// `origin` names the bytes in messages.
ModelSet models_parse(Study *study, Bytes bytes, const char *origin);
