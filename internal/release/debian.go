package main

import (
	"crypto/md5"
	"fmt"
	"maps"
	"strings"
	"time"
)

// The loader and a driver are not required, since plain Go can do the work.
const control = `Package: clkit
Version: %s
Architecture: %s
Maintainer: %s
Installed-Size: %d
Depends: libc6
Recommends: ocl-icd-libopencl1 | libopencl1, pocl-opencl-icd | opencl-icd
Suggests: oclgrind
Section: graphics
Priority: optional
Description: image filters, array kernels and terrain on any OpenCL device
 clkit compiles a chain of image filters into a few fused OpenCL kernels, and
 runs them on a GPU or a CPU. It also sorts, scans and multiplies arrays, makes
 fractal terrain, and runs and times kernels of your own. Where there is no
 OpenCL driver, it filters and computes in plain Go.
`

const changelog = `clkit (%s) unstable; urgency=medium

  * Built from clkit %s.

 -- %s  %s
`

var completionPaths = map[string]string{
	"bash": "usr/share/bash-completion/completions/clkit",
	"zsh":  "usr/share/zsh/vendor-completions/_clkit",
	"fish": "usr/share/fish/vendor_completions.d/clkit.fish",
}

// debianVersion keeps Go's order of versions. A tilde sorts before the release, as
// Go's first hyphen does, and any other hyphen would start a Debian revision.
func debianVersion(version string) string {
	return strings.ReplaceAll(strings.Replace(strings.TrimPrefix(version, "v"), "-", "~", 1), "-", ".")
}

func (b *build) debianFiles(e extras) tree {
	const documents = "usr/share/doc/clkit"
	files := tree{
		"usr/bin/clkit":                 {content: b.program, executable: true},
		"usr/share/man/man1/clkit.1.gz": {content: gzipped(e.manualPage)},
		documents + "/copyright":        {content: fmt.Appendf(nil, "%s\nThe terms of the code that is linked in are in %s, in this folder.\n", e.licence, noticesName)},
		documents + "/" + noticesName:   {content: []byte(b.notices)},
		documents + "/changelog.gz": {content: gzipped(fmt.Appendf(nil, changelog,
			debianVersion(b.version), b.version, b.maintainer, b.date.Format(time.RFC1123Z)))},
	}
	maps.Copy(files, e.documents.under(documents))
	for shell, script := range e.completions {
		files[completionPaths[shell]] = file{content: script}
	}
	return files
}

// debianPackage returns a .deb: an ar archive of the format's version, the package's
// description and its files.
func (b *build) debianPackage(e extras) ([]byte, error) {
	files := b.debianFiles(e)
	var sums []byte
	var kibibytes int
	for _, name := range files.names() {
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(files[name].content), name)
		kibibytes += (len(files[name].content) + 1023) / 1024
	}
	description, err := tree{
		"control": {content: fmt.Appendf(nil, control, debianVersion(b.version), b.architecture, b.maintainer, kibibytes)},
		"md5sums": {content: sums},
	}.under(".").tarGzip(b.date)
	if err != nil {
		return nil, err
	}
	data, err := files.under(".").tarGzip(b.date)
	if err != nil {
		return nil, err
	}
	deb := appendMember([]byte("!<arch>\n"), "debian-binary", []byte("2.0\n"), b.date)
	deb = appendMember(deb, "control.tar.gz", description, b.date)
	return appendMember(deb, "data.tar.gz", data, b.date), nil
}

// appendMember adds a file to an ar archive, in which each starts at an even offset.
func appendMember(archive []byte, name string, content []byte, date time.Time) []byte {
	archive = fmt.Appendf(archive, "%-16s%-12d%-6d%-6d%-8o%-10d`\n", name, date.Unix(), 0, 0, 0o100644, len(content))
	archive = append(archive, content...)
	if len(content)%2 == 1 {
		archive = append(archive, '\n')
	}
	return archive
}
