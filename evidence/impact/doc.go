// Package impact works out what a change touches, from its two trees alone.
//
// It reads syntax and imports, never types, and runs nothing. What it could not
// read, or left out to stay within its bounds, it names as not analysed.
//
// # Declarations and the API
//
// Declarations outside tests and vendored code are compared without comments or formatting. A new name is a removal and an addition.
// Go's API is its exported names and fields outside internal and main packages. JavaScript's is what any module exports. Python's is
// __all__, or else the names without a leading underscore. An alias counts as its target if the same Go package or TypeScript file declares it.
//
// Callers are direct uses in Go. A call to a method of the same name, on a value whose type the syntax does not show, is only a possible caller.
// A binary links a change if its main package imports it, also through a go.work or a local replace. Build tags other than ignore
// and tools all count as set. Migrations, deployment files and config are told by their paths alone.
//
// # Bounds
//
//   - One source file may have 512 KiB, and the changed ones 300 files and 1 MiB on each side.
//   - Imports are read from the nearest 2,000 Go files and 16 MiB, and callers are sought in 1 MiB.
//   - Aliases are sought in 2,000 Go files and 4 MiB. Past that, names are compared as written.
package impact
