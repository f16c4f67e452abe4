# The library needs no cgo, so nothing here uses it but bench.
export CGO_ENABLED = 0

.PHONY: demo test soak conformance bench lint cross dist setup

# Run the smoke test, on PoCL if the machine has no OpenCL device.
demo:
	go build -o .tools/ ./cmd/cldemo
	@.tools/cldemo list >/dev/null 2>&1 || scripts/setup demo
	.tools/cldemo

# -count=1 throughout: Go's test cache does not see which driver is loaded.
test: setup
	go test -count=1 ./...

soak: setup
	OPENCL_SOAK=full go test -count=1 -timeout 1h -v -run 'TestSoak|TestModel|TestChurn|TestWaitsOnBothKindsOfQueue' ./cl
	OPENCL_SOAK=full go test -count=1 -timeout 1h ./algo

conformance: setup
	OPENCL_CONFORMANCE=all go test -count=1 -timeout 1h -v ./internal/conformance

bench: setup
	cd bench && CGO_ENABLED=1 go run . -chart ../docs/speed.svg

lint: setup
	scripts/lint

cross:
	scripts/cross

dist:
	scripts/dist $(VERSION)

setup:
	@scripts/setup test
