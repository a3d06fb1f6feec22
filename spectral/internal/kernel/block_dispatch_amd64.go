//go:build !purego

package kernel

import "unsafe"

type (
	sweepStrip struct {
		columns int
		run     func(out, x, own, y *byte, start *int, target *int32, weight, gain *byte, gainStep, rows, stride int, edges, self, other, keep float64)
	}
	productStrip struct {
		columns     int
		tall, short func(c, a, b *byte, tiles, depth, cStride, aRow, aStep, bStride, add int)
	}
	// blockKernels are the routines for one level and precision, the widest strips first.
	blockKernels struct {
		sweeps   []sweepStrip
		products []productStrip
		height   int // Of a tall tile.
		combine  func(out, x *byte, start *int, target *int32, weight *byte, rows, stride, add int)
	}
)

var blockKernelTable = [...][2]blockKernels{
	avx2: {
		{
			[]sweepStrip{{32, sweep32F32AVX2}, {16, sweep16F32AVX2}},
			[]productStrip{{16, product4x16F32AVX2, product1x16F32AVX2}}, 4, combineF32AVX2,
		}, {
			[]sweepStrip{{16, sweep16F64AVX2}},
			[]productStrip{{8, product4x8F64AVX2, product1x8F64AVX2}}, 4, combineF64AVX2,
		},
	},
	avx512: {
		{
			[]sweepStrip{{64, sweep64F32AVX512}, {32, sweep32F32AVX512}, {16, sweep16F32AVX512}},
			[]productStrip{{32, product8x32F32AVX512, product1x32F32AVX512}, {16, product8x16F32AVX512, product1x16F32AVX512}}, 8, combineF32AVX512,
		}, {
			[]sweepStrip{{32, sweep32F64AVX512}, {16, sweep16F64AVX512}},
			[]productStrip{{16, product8x16F64AVX512, product1x16F64AVX512}}, 8, combineF64AVX512,
		},
	},
}

// blockKernelsFor also returns the size of an F in bytes.
func blockKernelsFor[F Float]() (*blockKernels, int) {
	size := int(unsafe.Sizeof(F(0)))
	return &blockKernelTable[active][size/8], size
}

func firstByte[F Float](s []F) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s))) }

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func multiplyVector[F Float](c Block[F], a []F, aRow, aStep int, b Block[F], add bool) bool {
	if active == portable {
		return false
	}
	k, size := blockKernelsFor[F]()
	tiles := c.Rows / k.height
	rest, j := tiles*k.height, 0
	for _, strip := range k.products {
		for ; j+strip.columns <= c.Cols; j += strip.columns {
			if tiles > 0 {
				strip.tall(firstByte(c.Data[j:]), firstByte(a), firstByte(b.Data[j:]),
					tiles, b.Rows, c.Stride*size, aRow*size, aStep*size, b.Stride*size, oneIf(add))
			}
			if rest < c.Rows {
				strip.short(firstByte(c.Data[rest*c.Stride+j:]), firstByte(a[rest*aRow:]), firstByte(b.Data[j:]),
					c.Rows-rest, b.Rows, c.Stride*size, aRow*size, aStep*size, b.Stride*size, oneIf(add))
			}
		}
	}
	return true
}

func rotateVector(z Block[float64], last int, turns [][2]float64) bool {
	switch active {
	case avx512:
		rotateF64AVX512(&z.Data[last*z.Stride], &turns[0], len(turns), z.Cols/Strip, 8*z.Stride)
	case avx2:
		rotateF64AVX2(&z.Data[last*z.Stride], &turns[0], len(turns), z.Cols/Strip, 8*z.Stride)
	case portable:
		return false
	}
	return true
}

var (
	unitGain32 = []float32{1}
	unitGain64 = []float64{1}
)

func (s *Sparse[F]) sweepVector(out, x, y Block[F], lo int, t Terms[F]) bool {
	if active == portable {
		return false
	}
	k, size := blockKernelsFor[F]()
	gain, gainStep := firstByte(unitGain64), 0
	if t.Gain != nil {
		gain, gainStep = firstByte(t.Gain[lo:lo+out.Rows]), size
	} else if size == 4 {
		gain = firstByte(unitGain32)
	}
	j := 0
	for _, strip := range k.sweeps {
		for ; j+strip.columns <= x.Cols; j += strip.columns {
			strip.run(firstByte(out.Data[j:]), firstByte(x.Data[j:]), firstByte(x.Data[lo*x.Stride+j:]), firstByte(y.Data[j:]),
				&s.Start[lo], unsafe.SliceData(s.Target), firstByte(s.Weight), gain,
				gainStep, out.Rows, x.Stride*size, t.Edges, t.Self, t.Other, t.Keep)
		}
	}
	return true
}

func (s *Sparse[F]) combineVector(out, x Block[F], lo int, add bool) bool {
	if active == portable {
		return false
	}
	k, size := blockKernelsFor[F]()
	k.combine(firstByte(out.Data), firstByte(x.Data), &s.Start[lo], unsafe.SliceData(s.Target), firstByte(s.Weight),
		out.Rows, x.Stride*size, oneIf(add))
	return true
}
