// The results of `model` and `predict`. These give up through the study's escape.
#pragma once

#include "predict/forecast.h"
#include "predict/steps.h"
#include "report/report.h"

// The first sheet is the main one: CSV has no other, and text ends with it. JSON also has the
// study's notes.
void report_sheets(Study *study, const Output *output, const Sheet *sheets, uint32_t count);

// A profile, and the cards to predict it for.
typedef struct {
    Profile *profile;
    const char *path;
    const ModelSet *models;
    const Gpu *gpus;
    uint32_t gpu_count;
    bool is_complete;
} ForecastRequest;

// Gives how many launches did not fit on their card.
uint64_t report_forecasts(Study *study, const Output *output, const ForecastRequest *request);
