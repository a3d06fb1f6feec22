package eigen

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/spectral/internal/kernel"
)

// ritz replaces x by the best vectors in the span of x and the other blocks: the
// Rayleigh-Ritz step. With others, it leaves their part of the new x in p.
func (s *solver[F]) ritz(op *operator[F], others ...kernel.Block[F]) {
	x := s.view(&s.x, op)
	basis := append([]kernel.Block[F]{x}, others...)
	stiffness, gram := s.project(op, basis)
	if s.err != nil {
		return
	}
	values, coefficients := s.solveProjected(stiffness, gram)
	if s.err != nil {
		return
	}
	c, m := convert[F](coefficients), s.width
	var p kernel.Block[F]
	if len(others) > 0 {
		p = s.view(&s.p, op)
	}
	s.each(op.nodes, s.ranges(op.nodes*len(basis)*m/4), func(part int) func(lo, hi int) {
		return func(lo, hi int) {
			sum := s.scratch(part, 0).Slice(0, hi-lo)
			clear(sum.Data)
			for b, other := range others {
				kernel.AddProduct(sum, other.Slice(lo, hi), c.Slice((b+1)*m, (b+2)*m))
			}
			if len(others) > 0 {
				copy(p.Slice(lo, hi).Data, sum.Data)
			}
			kernel.AddProduct(sum, x.Slice(lo, hi), c.Slice(0, m))
			copy(x.Slice(lo, hi).Data, sum.Data)
		}
	})
	copy(s.values, values)
	if len(values) < m { // The basis had lost rank. With new columns it has not.
		s.perturb(op, len(values), 1)
		if s.refills++; s.refills < maxRounds {
			s.ritz(op)
		}
	}
}

// project returns the lower triangles of SᵀMKS and SᵀMS, where S is the blocks side by side.
func (s *solver[F]) project(op *operator[F], basis []kernel.Block[F]) (stiffness, gram matrix) {
	m, size := s.width, s.width*len(basis)
	ranges := min(s.ranges(len(basis)*(op.cost()+op.nodes*size/4)), 1+op.nodes/(8*size))
	sums := make([]kernel.Block[F], ranges) // Each holds both matrices, one above the other.
	s.each(op.nodes, ranges, func(part int) func(lo, hi int) {
		sums[part] = kernel.NewBlock[F](2*size, size)
		return func(lo, hi int) {
			image := s.scratch(part, 0).Slice(0, hi-lo)
			add := func(top, b int) {
				for a := b; a < len(basis); a++ {
					for j := 0; j < m; j += 2 * kernel.Strip {
						i, cols := j*oneIf(a == b), min(2*kernel.Strip, m-j)
						kernel.AddGram(sums[part].Corner(top+a*m+i, b*m+j, m-i, cols),
							basis[a].Corner(lo, i, hi-lo, m-i), image.Corner(0, j, hi-lo, cols))
					}
				}
			}
			for b, block := range basis {
				op.Sweep(image, block, image, lo, kernel.Terms[F]{Edges: 1, Gain: op.mass.Weight})
				add(0, b)
				op.mass.Combine(image, block, lo, false)
				add(size, b)
			}
		}
	})
	both := kernel.NewBlock[float64](2*size, size)
	for _, sum := range sums {
		for i, v := range sum.Data {
			both.Data[i] += float64(v)
		}
	}
	return both.Slice(0, size), both.Slice(size, 2*size)
}

// solveProjected returns the smallest eigenvalues of the pencil, at most
// s.width of them, and their vectors in columns. It leaves out directions in
// which gram is too near singular for the precision in which it was summed.
func (s *solver[F]) solveProjected(stiffness, gram matrix) ([]float64, matrix) {
	size := gram.Rows
	scale := make([]float64, size)
	for i := range scale {
		if norm := gram.Row(i)[i]; norm > s.precision.tiny {
			scale[i] = 1 / math.Sqrt(norm)
		}
		if i < s.width {
			scale[i] *= 4 // Makes pivoting prefer the current vectors.
		}
		for j := range i + 1 {
			gram.Row(j)[i] = gram.Row(i)[j] * scale[i] * scale[j]
		}
	}
	pivots := make([]int, size)
	factor, rank, _ := lapack64.Pstrf(blas64.Symmetric{Uplo: blas.Upper, N: size, Stride: gram.Stride, Data: gram.Data},
		pivots, s.precision.dependent, make([]float64, 2*size))
	if rank == 0 {
		s.err = errNotFinite
		return nil, matrix{}
	}
	factor.N = rank
	lapack64.Trtri(factor)

	// The columns of z are an orthonormal basis, in terms of the pivots.
	z, a := kernel.NewBlock[float64](rank, rank), kernel.NewBlock[float64](rank, rank)
	for i, p := range pivots[:rank] {
		copy(z.Row(i)[i:], gram.Row(i)[i:])
		row := a.Row(i)
		for j, q := range pivots[:rank] {
			row[j] = stiffness.Data[max(p, q)*stiffness.Stride+min(p, q)] * scale[p] * scale[q]
		}
	}
	reduced := s.product(transpose(s.product(a, z)), z)
	if s.err != nil {
		return nil, matrix{}
	}
	pairs, err := decompose(s.ctx, reduced)
	if s.err = err; err != nil {
		return nil, matrix{}
	}
	found := min(rank, s.width)
	vectors := s.product(z, transpose(pairs.vectors.Slice(0, found)))
	coefficients := kernel.NewBlock[float64](size, s.width)
	for i, p := range pivots[:rank] {
		kernel.AddScaled(coefficients.Row(p)[:found], scale[p], vectors.Row(i))
	}
	return pairs.values[:found], coefficients
}

// product returns a b. It can be cancelled, for they may be thousands wide.
func (s *solver[F]) product(a, b matrix) matrix {
	c := kernel.NewBlock[float64](a.Rows, b.Cols)
	if s.err == nil {
		s.err = parallel.For(s.ctx, a.Rows, 8*(1+(1<<20)/(b.Rows*b.Cols)), func(lo, hi int) {
			kernel.Product(c.Slice(lo, hi), a.Slice(lo, hi), b)
		})
	}
	return c
}
