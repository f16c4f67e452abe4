package loader

// A front is where the exported OpenCL functions come from: a library that was
// loaded here, and before it whatever the process brought along.
type front struct {
	library library // 0 if none loaded
	named   bool    // by the user, who then gets that library's functions alone
}

// symbol returns the address of an exported function, or 0.
func (f *front) symbol(name string) uintptr {
	if fn := f.interposed(name); fn != 0 || f.library == 0 {
		return fn
	}
	return f.library.symbol(name)
}

// interposed returns the function that a preloaded or linked library puts in
// place of the library's own, or 0 if there is none.
func (f *front) interposed(name string) uintptr {
	if f.named {
		return 0
	}
	fn := processSymbol(name)
	if fn == 0 || f.library != 0 && fn == f.library.symbol(name) {
		return 0
	}
	disarm(fileOf(fn))
	return fn
}
