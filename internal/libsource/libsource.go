// Package libsource lends the library's kernels, as text, to the labs' pages.
package libsource

import "embed"

// Files holds kernels/*.cl and terrain/*.cl, once the module's root package has
// been imported. Only a package above those folders can embed them.
var Files embed.FS
