#include "predict/forecast.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const Metric figure_metrics[FIGURE_COUNT] = {METRIC_TIME_NS, METRIC_POWER_W, METRIC_ENERGY_J};

static const Prediction nothing = {.of = {{NAN, NAN, NAN}, {NAN, NAN, NAN}, {NAN, NAN, NAN}}};

static uint32_t *find_sources(Study *study, const Inputs *inputs) {
    uint32_t count = inputs->features + inputs->parts, missing = 0;
    uint32_t *sources = ARENA_NEW(&study->arena, uint32_t, count);
    const char *list = "";
    for (uint32_t i = 0; i < count; i++) {
        while (sources[i] < LAUNCH_INPUTS &&
               strcasecmp(inputs->names[i], launch_input_name(sources[i])))
            sources[i]++;
        if (sources[i] == LAUNCH_INPUTS)
            list = study_text(study, "%s%s%s", list, missing++ ? ", " : "", inputs->names[i]);
    }
    if (missing)
        study_fail(study,
                   "the model is for tables, which `warpgauge model predict` takes; profiles "
                   "lack %u of its %u inputs: %s",
                   missing, count, list);
    return sources;
}

Forecast forecast_start(Study *study, Profile *profile, const char *path, const ModelSet *models,
                        const Gpu *gpu) {
    Forecast forecast = {study, profile, path, models, gpu, .total = nothing};
    for (Target target = 0; target < TARGET_COUNT; target++)
        if (models->of[target])
            forecast.sources[target] = find_sources(study, &models->of[target]->inputs);
    Error error;
    if (!profile_rewind(profile, &error))
        study_pass_on(study, &error);
    return forecast;
}

static Range ask(Forecast *forecast, Target target, const double *all, double unit) {
    const Model *model = forecast->models->of[target];
    if (!model)
        return nothing.of[0];
    double inputs[MAX_INPUTS];
    for (uint32_t i = 0; i < model->inputs.features + model->inputs.parts; i++)
        inputs[i] = all[forecast->sources[target][i]];
    double value = unit * model_predict(model, inputs);
    if (!forecast->prediction.stranger)
        forecast->prediction.stranger = model_stranger(model, inputs);
    return value > 0 && isfinite(value)
               ? (Range){value, value * model->accuracy.low, value * model->accuracy.high}
               : nothing.of[0];
}

static const char *limit_of(const double *quantities) {
    static const char *const units[] = {
        "launch overhead", "arithmetic", "L1 and shared memory", "L2", "DRAM", "atomics",
        "host link",       "latency",    "block dispatch"};
    _Static_assert(COUNT_OF(units) == QUANTITY_POWER_IDLE - QUANTITY_TIME_OVERHEAD, "one for each");
    return units[index_of_largest(quantities + QUANTITY_TIME_OVERHEAD, COUNT_OF(units))];
}

static Range at_most(Range range, double most) {
    return (Range){MIN(most, range.value), MIN(most, range.low), MIN(most, range.high)};
}

static void predict_launch(Forecast *forecast) {
    Prediction *prediction = &forecast->prediction;
    double inputs[LAUNCH_INPUTS];
    *prediction = nothing;
    prediction->launches = 1;
    prediction->unfit = !launch_inputs(forecast->gpu, &forecast->launch, inputs);
    if (prediction->unfit)
        return;
    Range time = ask(forecast, TARGET_TIME, inputs, 1000),
          power = ask(forecast, TARGET_POWER, inputs, 1);
    // A model of one real card knows better than the description what that card can draw.
    if (forecast->gpu->power_cap_w && !*forecast->models->gpu &&
        forecast->models->of[TARGET_POWER] && forecast->models->of[TARGET_POWER]->inputs.parts)
        power = at_most(power, forecast->gpu->power_cap_w);
    prediction->of[FIGURE_TIME] = time;
    prediction->of[FIGURE_POWER] = power;
    prediction->of[FIGURE_ENERGY] =
        (Range){1e-9 * time.value * power.value, 1e-9 * time.low * power.low,
                1e-9 * time.high * power.high};
    prediction->outside = prediction->stranger != NULL;
    for (Target target = 0; target < TARGET_COUNT; target++)
        if (forecast->models->of[target] && forecast->models->of[target]->inputs.parts)
            prediction->limit = limit_of(inputs);
    prediction->longest_ns = time.value;
}

// Power is the mean over time or, where there is no time, over launches.
static void add_prediction(Prediction *sum, const Prediction *one) {
    bool is_first = sum->launches == sum->unfit;
    sum->launches++;
    sum->unfit += one->unfit;
    sum->outside += one->outside;
    sum->stranger = sum->stranger ? sum->stranger : one->stranger;
    if (one->unfit)
        return;
    if (is_first || one->longest_ns > sum->longest_ns) {
        sum->longest_ns = one->longest_ns;
        sum->limit = one->limit;
    }
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        Range *all = &sum->of[figure], added = one->of[figure];
        double share = one->of[FIGURE_TIME].value / sum->of[FIGURE_TIME].value;
        share = isnan(share) ? 1.0 / (double)(sum->launches - sum->unfit) : share;
        double old = figure == FIGURE_POWER ? 1 - share : 1,
               new = figure == FIGURE_POWER ? share : 1;
        *all = is_first
                   ? added
                   : (Range){old * all->value + new *added.value, old * all->low + new *added.low,
                             old * all->high + new *added.high};
    }
}

static KernelForecast *kernel_of(Forecast *forecast, const char *stored) {
    Arena *arena = &forecast->study->arena;
    size_t length = strlen(stored);
    uint32_t index = names_find(&forecast->by_stored_name, stored, length);
    if (index != NAME_MISSING)
        return &forecast->kernels.items[index];
    stored = arena_string(arena, stored, length);
    names_put(&forecast->by_stored_name, arena, stored, length, forecast->kernels.count);
    KernelForecast *kernel = LIST_PUSH(arena, forecast->kernels);
    *kernel = (KernelForecast){demangle(arena, stored), nothing};
    return kernel;
}

static int by_falling_time(const void *a, const void *b) {
    const KernelForecast *x = a, *y = b;
    double first = fmax(x->total.of[FIGURE_TIME].value, 0),
           second = fmax(y->total.of[FIGURE_TIME].value, 0);
    return first != second ? (first < second) - (first > second)
                           : strcmp(x->name.full, y->name.full);
}

bool forecast_next(Forecast *forecast) {
    if (!next_launch(forecast->study, forecast->profile, forecast->path, true, &forecast->launch)) {
        if (forecast->kernels.count)
            qsort(forecast->kernels.items, forecast->kernels.count, sizeof(KernelForecast),
                  by_falling_time);
        return false;
    }
    predict_launch(forecast);
    KernelForecast *kernel = kernel_of(forecast, forecast->launch.subject.name);
    forecast->name = &kernel->name;
    add_prediction(&kernel->total, &forecast->prediction);
    add_prediction(&forecast->total, &forecast->prediction);
    return true;
}

// Gives NULL where there is nothing to warn of.
typedef const char *Warning(const Forecast *forecast);

static const char *of_unfit(const Forecast *forecast) {
    const Prediction *total = &forecast->total;
    return !total->unfit ? NULL
                         : study_text(forecast->study,
                                      "%" PRIu64 " of %" PRIu64
                                      " launches are left out: their blocks do not fit",
                                      total->unfit, total->launches);
}

static const char *of_outside(const Forecast *forecast) {
    const Prediction *total = &forecast->total;
    return !total->outside ? NULL
                           : study_text(forecast->study,
                                        "%" PRIu64 " of %" PRIu64
                                        " launches are outside what the model was trained on, as "
                                        "in %s, so their intervals may not hold",
                                        total->outside, total->launches, total->stranger);
}

static const char *of_power(const Forecast *forecast) {
    const Prediction *total = &forecast->total;
    bool lacks_it = forecast->models->of[TARGET_POWER] && total->launches > total->unfit &&
                    isnan(total->of[FIGURE_POWER].value);
    return lacks_it ? "the description has no power; docs/power.md lists the keys" : NULL;
}

void forecasts_warn(const Forecast *forecasts, uint32_t count) {
    static Warning *const warnings[] = {of_unfit, of_outside, of_power};
    Study *study = forecasts->study;
    const char **texts = ARENA_NEW(&study->arena, const char *, count);
    for (size_t kind = 0; kind < COUNT_OF(warnings); kind++) {
        for (uint32_t i = 0; i < count; i++)
            texts[i] = warnings[kind](&forecasts[i]);
        for (uint32_t first = 0; first < count; first++) {
            const char *text = texts[first], *cards = forecasts[first].gpu->name;
            for (uint32_t i = first + 1; text && i < count; i++) {
                if (!texts[i] || strcmp(texts[i], text))
                    continue;
                cards = study_text(study, "%s, %s", cards, forecasts[i].gpu->name);
                texts[i] = NULL;
            }
            if (text)
                study_note(study, "%s: %s", cards, text);
        }
    }
}
