module github.com/opencl/opencl/bench

go 1.25.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/opencl/opencl v0.0.0
	golang.org/x/sys v0.47.0
)

require golang.org/x/text v0.41.0 // indirect

replace github.com/opencl/opencl => ..
