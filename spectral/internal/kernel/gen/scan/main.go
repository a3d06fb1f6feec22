// Scan writes the float32 kernels of the neighbour search.
package main

import . "github.com/mmcloughlin/avo/build"

func main() {
	ConstraintExpr("!purego")
	Generate()
}
