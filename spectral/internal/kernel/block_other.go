//go:build !amd64 || purego

package kernel

func multiplyVector[F Float](Block[F], []F, int, int, Block[F], bool) bool { return false }

func rotateVector(Block[float64], int, [][2]float64) bool { return false }

func (*Sparse[F]) sweepVector(_, _, _ Block[F], _ int, _ Terms[F]) bool { return false }

func (*Sparse[F]) combineVector(_, _ Block[F], _ int, _ bool) bool { return false }
