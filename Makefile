# The shipped binary uses no cgo, so that is what is built and tested.
export CGO_ENABLED ?= 0

# With the machine's own, these cover each system and each architecture. "make dist" builds all six.
CROSS ?= darwin/arm64 windows/amd64
FUZZTIME ?= 30s

.PHONY: build static dist check-install check-static check-platforms test test-deps race fuzz lint cross gpu-tests docs api clean

# The command, as build/clkit.
build:
	go build -o build/clkit ./cmd/clkit

# The command without OpenCL, which needs no C library, as build/clkit-static.
static:
	CGO_ENABLED=0 go build -tags noopencl -o build/clkit-static ./cmd/clkit

# Archives, Debian packages and checksums in build/dist. PLATFORMS=linux/amd64 builds fewer.
dist:
	scripts/dist $(PLATFORMS)

# Checks what the packages hold. Then installs the last commit in each documented way, and
# runs it outside the checkout.
check-install:
	@$(MAKE) --no-print-directory dist PLATFORMS=linux/$$(go env GOARCH)
	scripts/check-dist
	scripts/check-install

check-static: static
	scripts/check-static

# Runs the builds for Windows and arm64 under emulators, and tries Intel's and AMD's compilers.
# PARTS="wine arm64" runs fewer.
check-platforms:
	scripts/check-platforms $(PARTS)

# Every test, on the device that CLKIT_DEVICE names or else the default one. "make lint" vets.
# The slowest packages come first, so that none of them is left to run alone at the end.
test: test-deps
	go test -vet=off ./pipeline ./kernels ./...

# Installs an OpenCL driver for the CPU and the Oclgrind emulator, if they are missing.
test-deps:
	@scripts/install-test-deps

# The binding, and many goroutines on one pipeline, under the race detector. That needs
# cgo and so a C compiler.
race:
	@scripts/install-test-deps --race
	CGO_ENABLED=1 go test -vet=off -race -run 'Goroutine|Race|Budget|Line|Reserv|Slices|Share|Los|Wait|Pool|Clos|Cancel|Event|Evict|Pinned|HostMemory' ./cl
	CGO_ENABLED=1 go test -vet=off -race -run Goroutines ./internal/testing/faulttest ./nd

# Each fuzz target for FUZZTIME. PACKAGES=./internal/format/codec/... runs fewer.
fuzz:
	@scripts/fuzz $(FUZZTIME) $(PACKAGES)

# Go's linter includes gofmt and go vet. Python has ruff and mypy.
lint:
	scripts/golangci-lint run ./...
	scripts/lint-python

# Checks that everything compiles and links for other platforms. The results are
# thrown away, so they are not optimised, which saves much of the time.
cross:
	@set -e; for platform in $(CROSS); do \
		echo "compiling for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' ./...; \
	done

# The command and the tests as programs, for a machine that has a GPU but no Go.
# Copy the checkout there with build/gpu-tests.tar.xz, and run scripts/run-built-tests.
gpu-tests:
	@scripts/build-tests $(PACKAGES)

# The parts of the manual that are made from the code, and the gallery's pictures.
docs:
	go run ./internal/tools/docgen

# Adds what is newly exported, and new flags, to the promises in api/. It drops one only
# if CHANGELOG.md has an upgrade step for it.
api:
	CLKIT_TEST_RECORD=1 go test -count=1 -run '^TestRecordOf' ./internal/testing/record ./internal/app/cli/...

clean:
	rm -rf build
