# Each target first installs what it lacks: Debian packages, and wheels into .cache/.
#   INSTALL=no   leave the system's packages alone      NVCC=PATH   use this CUDA compiler
#   WERROR=ON    treat compiler warnings as errors      BUILD=DIR   build there
#   PREFIX=DIR   where `make install` installs           CMAKE_OPTIONS=...   are passed to cmake
BUILD ?= build
WERROR ?= OFF
INSTALL ?= yes
PREFIX ?= /usr/local
BARE ?= .cache/bare-debian
JOBS ?= $(shell nproc)
export INSTALL

packages = $(if $(filter no,$(INSTALL)),,scripts/install-packages.sh $(1))
CONFIGURE = scripts/configure.sh
COMPILE = cmake --build
CTEST = ctest --parallel $(JOBS) --output-on-failure --no-tests=error --test-dir

.PHONY: all demo test test-clients test-clients-light sanitize sanitize-threads accuracy
.PHONY: bench bench-gemm bench-sampling bench-selection bench-report bench-prediction bench-trees models
.PHONY: install wheel deb test-install test-bare sanitized
.PHONY: bench-cores bench-growth bench-reuse bench-diagnosis
.PHONY: lint fuzz configure everything clean
.PHONY: test-services bench-store bench-publishing bench-detection
.NOTPARALLEL:

all: configure
	@$(COMPILE) $(BUILD) -j $(JOBS) --target product

install: all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

# Both are written to $(BUILD)/packages.
wheel: all
	@scripts/pip.sh wheel . --wheel-dir $(BUILD)/packages --config-settings built=$(abspath $(BUILD))
	@ls $(BUILD)/packages/*.whl

deb: all
	@$(call packages,deb)
	@scripts/make-deb.sh $(BUILD)

demo: all
	@examples/demo.sh $(BUILD) "$${NVCC:-$$(scripts/find-nvcc.sh)}"

test: everything
	@$(CTEST) $(BUILD)

# Real Python clients; docs/python.md says what each target installs.
test-clients test-clients-light: all
	@$(call packages,clients)
	@scripts/test-clients.sh $(BUILD) $(if $(findstring light,$@),light,all)

# Every way of installing, as docs/installing.md describes. Both need root.
test-install: wheel deb
	@$(COMPILE) $(BUILD) -j $(JOBS) --target program_transpose_padded
	@rm -rf $(BUILD)/packages/prefix
	@cmake --install $(BUILD) --prefix $(BUILD)/packages/prefix >/dev/null
	@scripts/bare-debian.sh $(BARE) --carry $(BUILD)/packages --carry $(BUILD)/programs/transpose_padded \
	    -- tests/install/routes.sh $(ROUTES)

test-bare:
	@scripts/bare-debian.sh $(BARE) -- make demo
	@scripts/bare-debian.sh $(BARE) -- make test

# The store on SeaweedFS, and the cluster on Slurm, both on loopback.
test-services: everything
	@$(call packages,services)
	@scripts/test-services.sh $(BUILD)

# The same tests under AddressSanitizer and UndefinedBehaviorSanitizer.
# The first run's times put the longest first. The guide's test builds a plain copy of its own.
sanitize: sanitized
	@mkdir -p $(BUILD)-sanitize/Testing/Temporary
	@cp -n $(BUILD)/Testing/Temporary/CTestCostData.txt $(BUILD)-sanitize/Testing/Temporary \
	    2>/dev/null || true
	@$(CTEST) $(BUILD)-sanitize --exclude-regex '^extending_'

sanitized: everything
	@$(CONFIGURE) $(BUILD)-sanitize -DWARPGAUGE_WERROR=$(WERROR) -DWARPGAUGE_SANITIZE=ON \
	    -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -g1" -DWARPGAUGE_CUDA_PROGRAMS="$(abspath $(BUILD))"
	@$(COMPILE) $(BUILD)-sanitize -j $(JOBS)

# The tests of what runs on several threads, under ThreadSanitizer. Older versions of it cannot cope
# with the random addresses of newer kernels.
THREADED_TESTS = base_crew exec_spreading timing_starvation timing_threads exec_random_kernels
sanitize-threads:
	@$(call packages,build)
	@$(CONFIGURE) $(BUILD)-threads -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -g1 -fsanitize=thread"
	@$(COMPILE) $(BUILD)-threads -j $(JOBS) --target $(addprefix test_,$(THREADED_TESTS))
	@$$(setarch -R echo setarch -R 2>/dev/null) $(CTEST) $(BUILD)-threads \
	    -R "^($$(echo $(THREADED_TESTS) | tr ' ' '|'))$$"

# DATA=DIR names a clone of RRZE-HPC/gpu-benches.
accuracy: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target program_probes
	@python3 -B bench/accuracy/accuracy.py $(BUILD) $(if $(DATA),--data "$(DATA)")

bench: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target workloads native loads
	@python3 bench/bench.py $(BUILD)

bench-cores: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target workloads gemm_product loads
	@python3 -B bench/cores.py $(BUILD)

bench-reuse: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target workloads
	@python3 -B bench/reuse.py $(BUILD)

bench-growth: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target loads
	@python3 -B bench/growth.py $(BUILD)

bench-gemm: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target gemm_product
	@python3 bench/gemm/peak.py $(BUILD)

bench-sampling: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target sampling_programs
	@python3 bench/sampling.py $(BUILD)

bench-report: all
	@$(call packages,pages)
	@$(COMPILE) $(BUILD) -j $(JOBS) --target program_many_launches
	@python3 -B bench/report.py $(BUILD)

# RESULTS=DIR is the `results` folder of a clone of pv/numpy-bench.
bench-store: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target judging
	@bash -c 'time $(BUILD)/bin/warpgauge import "$(RESULTS)" --store $(BUILD)/numpy-store'
	@$(BUILD)/bench/store/judging $(BUILD)/numpy-store i7

# RESULTS as above. asv takes about ten CPU minutes.
bench-publishing: all
	@PYTHONPATH=$$(scripts/install-wheels.sh asv) \
	    python3 -B bench/publishing/speed.py $(BUILD) "$(RESULTS)" $(BUILD)/numpy-history

bench-detection: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target detect_steps
	@PYTHONPATH=$$(scripts/install-wheels.sh asv) \
	    python3 -B bench/publishing/detection.py $(BUILD) "$(RESULTS)"

# RODINIA=DIR adds the real profiles that docs/diagnosis.md names. The CPU cases want an idle machine.
bench-diagnosis: all
	@$(COMPILE) $(BUILD) -j $(JOBS) \
	    --target program_scoring_good program_scoring_slow diagnosis_samples cpu_programs
	@python3 -B bench/diagnosis/planted.py $(BUILD)
	@$(if $(RODINIA),python3 -B bench/diagnosis/rodinia.py $(BUILD) "$(RODINIA)")
	@python3 -B bench/diagnosis/training.py $(BUILD)
	@python3 -B bench/diagnosis/overhead.py $(BUILD)
	@python3 -B bench/diagnosis/threaded.py $(BUILD)

# TRACES=DIR adds the real traces that docs/sampling.md lists.
bench-selection: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target sampling_programs
	@python3 bench/selection.py $(BUILD) $(if $(TRACES),--traces "$(TRACES)")

# Trains the models that `predict` ships with again, as any change to timing calls for.
models: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target program_corpus
	@python3 -B bench/prediction/train_shipped.py $(BUILD) models/simulated.wgm
	@$(COMPILE) $(BUILD) -j $(JOBS) --target warpgauge

# DVFS=DIR adds the measurements that docs/prediction.md names.
bench-prediction: all
	@$(COMPILE) $(BUILD) -j $(JOBS) --target sampling_programs
	@python3 -B bench/prediction/score_shipped.py $(BUILD)
	@$(if $(DVFS),python3 -B bench/prediction/dvfs.py $(BUILD) "$(DVFS)"/*-Power.csv.gz)

# TUTORIAL=DIR holds the databases of GPU Mangrove's tutorial.
bench-trees: all
	@PYTHONPATH=$$(scripts/install-wheels.sh scikit-learn) \
	    python3 -B bench/prediction/scikit.py $(BUILD) "$(TUTORIAL)"

# clang-tidy needs the generated headers.
lint: everything
	@$(call packages,lint)
	@scripts/lint.sh $(BUILD)

FUZZ_SECONDS ?= 600
fuzz:
	@$(call packages,build)
	@$(call packages,fuzz)
	@CC=clang $(CONFIGURE) $(BUILD)-fuzz -DWARPGAUGE_FUZZ=ON -DWARPGAUGE_FUZZ_SECONDS=$(FUZZ_SECONDS)
	@$(COMPILE) $(BUILD)-fuzz -j $(JOBS) --target fuzz

configure:
	@$(call packages,build)
	@$(CONFIGURE) $(BUILD) -DWARPGAUGE_WERROR=$(WERROR) $(CMAKE_OPTIONS)

everything: configure
	@$(COMPILE) $(BUILD) -j $(JOBS)

clean:
	rm -rf $(BUILD) $(BUILD)-sanitize $(BUILD)-threads $(BUILD)-fuzz
