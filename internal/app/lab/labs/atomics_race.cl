// Every work-item adds 1 to the same counter. THIS KERNEL IS WRONG, on purpose.
//
// The addition is a load, a sum and a store. Work-items that load the same value
// all store the same sum, and the counter goes up by 1 for all of them together.
// `volatile` only stops the compiler from merging the accesses.
__kernel void count_plainly(volatile __global uint *counter)
{
    *counter += 1;
}

// The same with an atomic function: nothing can come between its load and store.
__kernel void count_atomically(volatile __global uint *counter)
{
    atomic_inc(counter);
}
