// Package arrayfile reads and writes arrays of numbers: NumPy's .npy files, and
// CSV and TSV as people and spreadsheets save them.
//
// The .npy code is the package's own. The npyio module refuses version 3 and
// Python 2 headers, allocates whatever a header promises, takes a file that is
// cut short for a whole one, and reads one element a call.
package arrayfile
