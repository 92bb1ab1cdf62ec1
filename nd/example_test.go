package nd_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/nd"
)

// This gives each column a mean of 0 and a standard deviation of 1.
func Example() {
	on, err := nd.Open("")
	if err != nil {
		log.Fatal(err)
	}
	defer on.Close()

	x := nd.From(on, []float32{1, 10, 3, 50, 1, 50, 3, 10}, 4, 2)
	z, err := x.Sub(x.Mean(0)).Div(x.Std(0)).Values(context.Background())
	fmt.Printf("%.2f %v\n", z, err)
	// Output: [-1.00 -1.00 1.00 1.00 -1.00 1.00 1.00 -1.00] <nil>
}

func Example_softmax() {
	x := nd.From(nd.On(nil), []float32{1, 2, 3, 1000, 1000, 0}, 2, 3)
	e := x.Sub(x.Max(1, nd.KeepDims)).Exp()
	fmt.Println(e.Div(e.Sum(1, nd.KeepDims)).Mul(100).Round())
	// Output:
	// [[ 9. 24. 67.]
	//  [50. 50.  0.]]
}

// An error travels with the array, so one check at the end finds it.
func ExampleArray_Err() {
	a := nd.Ones[float32](nd.On(nil), 2, 3)
	fmt.Println(a.Add(a.T()).Sqrt().Sum().Err())
	// Output: add: bad argument: shapes (2, 3) and (3, 2) do not broadcast
}

func ExampleArray_TopK() {
	fmt.Println(nd.From(nd.On(nil), []int32{5, 9, 2, 7}).TopK(2))
	// Output: [9 7] [1 3]
}

func ExampleArray_String() {
	fmt.Println(nd.Arange[int32](nd.On(nil), 2000).Reshape(2, -1))
	// Output:
	// [[   0    1    2 ...  997  998  999]
	//  [1000 1001 1002 ... 1997 1998 1999]]
}

func ExampleRead() {
	ctx := context.Background()
	table, err := nd.Read[float64](ctx, nd.On(nil), strings.NewReader("price;count\n2,5;4\n0,5;3\n"))
	if err == nil {
		err = table.Pick(1, 0).Mul(table.Pick(1, 1)).Write(ctx, os.Stdout, "csv")
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 10
	// 1.5
}

// A kernel of your own reads an array, and its result becomes another.
func ExampleDevice_Launch() {
	ctx := context.Background()
	dev, err := cl.Open("")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	prog, err := dev.Build(ctx, `__kernel void bits(__global int *out, __global const int *in) {
		out[get_global_id(0)] = popcount(in[get_global_id(0)]);
	}`)
	if err != nil {
		log.Fatal(err)
	}
	on := nd.On(dev.Queue())
	a := nd.From(on, []int32{0, 1, 7, 255}, 2, 2)
	out, err := cl.Alloc[int32](ctx, dev, a.Size())
	if err == nil {
		defer out.Close()
		_, err = on.Launch(ctx, prog, "bits", cl.Range1D(a.Size()), out, a)
	}
	fmt.Println(nd.FromBuffer(on, out, a.Shape()...), err)
	// Output:
	// [[0 1]
	//  [3 8]] <nil>
}
