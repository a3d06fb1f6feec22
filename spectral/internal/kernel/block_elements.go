package kernel

import (
	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"
)

// MulAdd adds a[i] b[i] to each sum[i].
func MulAdd[F Float](sum, a, b []F) {
	switch sum := any(sum).(type) {
	case []float32:
		f32.MulAdd(sum, any(a).([]float32), any(b).([]float32))
	case []float64:
		f64.MulAdd(sum, any(a).([]float64), any(b).([]float64))
	}
}

// AddScaled adds scale x[i] to each sum[i].
func AddScaled[F Float](sum []F, scale F, x []F) {
	switch sum := any(sum).(type) {
	case []float32:
		f32.AddScaled(sum, float32(scale), any(x).([]float32))
	case []float64:
		f64.AddScaled(sum, float64(scale), any(x).([]float64))
	}
}
