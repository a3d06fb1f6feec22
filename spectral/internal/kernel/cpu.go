package kernel

// level is a set of vector instructions. Each includes those below it.
type level int

const (
	portable level = iota
	avx2           // With FMA, BMI2 and POPCNT.
	avx512         // F, DQ, BW and VL.
)

// active is the level that kernels use. Only tests change it.
var active = detect()
