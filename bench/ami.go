package main

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
)

// adjustedMutualInformation is the information that two labellings share beyond
// what chance gives, over the mean of their entropies less the same.
//
// See Vinh, Epps and Bailey, JMLR 11, 2010.
func adjustedMutualInformation(a, b []int) float64 {
	inA, inB, inBoth := map[int]float64{}, map[int]float64{}, map[[2]int]float64{}
	for i := range a {
		inA[a[i]]++
		inB[b[i]]++
		inBoth[[2]int{a[i], b[i]}]++
	}
	if len(inBoth) == 1 {
		return 1
	}
	n := float64(len(a))
	information := func(both, x, y float64) float64 { return both / n * math.Log(n*both/(x*y)) }
	var shared, chance, entropy float64
	for pair, both := range inBoth {
		shared += information(both, inA[pair[0]], inB[pair[1]])
	}
	for _, y := range inB {
		entropy += information(y, y, y) / 2
	}
	for _, x := range inA {
		entropy += information(x, x, x) / 2
		for _, y := range inB {
			// By chance, the size of the intersection is hypergeometric.
			for both := max(1, x+y-n); both <= min(x, y); both++ {
				chance += information(both, x, y) * math.Exp(combin.LogGeneralizedBinomial(x, both)+combin.LogGeneralizedBinomial(n-x, y-both)-combin.LogGeneralizedBinomial(n, y))
			}
		}
	}
	return (shared - chance) / (entropy - chance)
}
