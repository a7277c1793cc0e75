PREFIX ?= $(HOME)/.local
BENCH ?= .
STATIC := -tags osusergo,netgo -ldflags '-s -w -linkmode external -extldflags -static'

# One set of flags, so that the build, the tests and the linter share their compiled packages.
export GOFLAGS += -trimpath

# Tools already on PATH win; .ci/tools installs the missing ones here.
TOOLS := $(CURDIR)/.tools
export PATH := $(PATH):$(TOOLS)/cuda/bin:$(TOOLS)/bin

# nvcc needs a C++ compiler. The installed toolkit brings one for machines that have only a C compiler.
ifeq ($(shell command -v g++),)
export NVCC_CCBIN := $(TOOLS)/cuda/bin/$(shell uname -m)-conda-linux-gnu-g++
export CXX := $(NVCC_CCBIN)
endif

.PHONY: build install tools demo test generate lint lint-go bench gpu-tests test-gpu clean bin/cudalens-static

build:
	go build -o bin/cudalens .

bin/cudalens-static:
	go build $(STATIC) -o $@ .

install: build
	install -D bin/cudalens "$(DESTDIR)$(PREFIX)/bin/cudalens"

tools:
	@.ci/tools cuda

demo: build tools
	go run ./docs/demo

# The tests drive the binary, which Go's test cache cannot see change.
test: build tools
	CUDALENS_BINARY="$(CURDIR)/bin/cudalens" go test -count=1 -timeout 18m $(TESTFLAGS) ./...

# Rewrites the reference pages and schemas that come from the code.
generate: build
	CUDALENS_GENERATE=1 CUDALENS_BINARY="$(CURDIR)/bin/cudalens" go test -count=1 -run Generated ./...

lint: lint-go lint-editors

lint-go:
	@.ci/tools lint
	golangci-lint run ./...

bench: build tools
	CUDALENS_BINARY="$(CURDIR)/bin/cudalens" go test -p 1 -run '^$$' -bench '$(BENCH)' -timeout 30m ./...

# Static test binaries, so that a GPU machine needs no Go: copy the checkout there with bin/ and run make test-gpu.
gpu-tests: bin/cudalens-static
	rm -rf bin/gpu-tests
	for package in $$(grep -rlE '^func (TestGPU|Test\w+OnGPU)' --include='*_test.go' . | xargs dirname | sort -u); do \
		go test -c $(STATIC) -o "bin/gpu-tests/$$package/test" "$$package" || exit; \
	done

# With many debuggers on one GPU, cuda-gdb stalls now and then.
test-gpu: $(if $(shell command -v go),gpu-tests)
	@test -d bin/gpu-tests || { echo "Run make gpu-tests where Go is installed, and copy bin/ here." >&2; exit 2; }
	@export CUDALENS_GPU=1 CUDALENS_BINARY="$(CURDIR)/bin/cudalens-static"; status=0; \
	for package in $$(cd bin/gpu-tests && find . -name test -printf '%h\n' | sort); do \
		(cd "$$package" && "$(CURDIR)/bin/gpu-tests/$$package/test" -test.v -test.parallel 3 -test.run '^TestGPU|OnGPU$$' $(TESTFLAGS)) || status=1; \
	done; exit $$status

clean:
	rm -rf bin dist

-include editors/editors.mk
