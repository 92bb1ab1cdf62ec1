# The shipped binary uses no cgo, so that is what is built and tested.
export CGO_ENABLED ?= 0

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build test test-deps race lint cross gpu-tests docs clean

# The command, as build/clkit.
build:
	go build -o build/clkit ./cmd/clkit

# Every test, on the device that CLKIT_DEVICE names or else the default one.
test: test-deps
	go test ./...

# Installs an OpenCL driver for the CPU and the Oclgrind emulator, if they are missing.
test-deps:
	@scripts/install-test-deps

# The binding under the race detector, which needs cgo and so a C compiler.
race:
	@scripts/install-test-deps --race
	CGO_ENABLED=1 go test -race ./cl

lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	scripts/golangci-lint run ./...

# Checks that everything compiles and links for each platform. The results are
# thrown away, so they are not optimised, which saves much of the time.
cross:
	@set -e; for platform in $(PLATFORMS); do \
		echo "compiling for $$platform"; \
		flags='all=-N -l -dwarf=false'; \
		if [ $$platform = "$$(go env GOOS)/$$(go env GOARCH)" ]; then flags=; fi; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -gcflags="$$flags" -ldflags='-s -w' ./...; \
	done

# The command and the tests as programs, for a machine that has a GPU but no Go.
# Copy the checkout there with build/gpu-tests.tar.gz, and run scripts/run-built-tests.
gpu-tests:
	@scripts/build-tests

# The table of stages and the gallery, which are made from the code.
docs:
	go run ./internal/docgen

clean:
	rm -rf build
