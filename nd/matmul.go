package nd

import "github.com/clkit-go/clkit/internal/array/lazy"

// Matmul returns the matrix product, as NumPy's @ does. The last two axes of each operand are a
// matrix, and those before them are a batch, and broadcast. A vector is a row on the left and a
// column on the right, and the result lacks that axis: two vectors give their dot product.
//
// Transposes and slices are read where they lie. A float32 element is within 1e-5 of the sum of
// its terms' magnitudes. Integers wrap, and are much slower than floats in large products.
func Matmul[T Element](a, b Array[T]) Array[T] { return Array[T]{lazy.Matmul(a.lazy, b.lazy)} }
